"""What waits for a person, and what they reply."""

from typing import Any, Literal

from msgspec import Struct

from mihari.words import Words

Kind = Literal["approval", "interrupt", "input", "limit"]
Verdict = Literal["allow", "deny", "text"]
END_OF_INPUT = "\x04"
"""As the answer to an `input`, it raises EOFError there."""


class Question(Struct, frozen=True, omit_defaults=True):
    """Complete in itself, so that a dialog or a terminal needs nothing else to put it."""

    id: str
    kind: Kind
    text: Words
    task: str = ""
    agent: str = ""
    """The sub-agent that asks; empty for the session's own."""
    call: str | None = None
    within: str | None = None
    """The innermost call that can't end before this is answered."""
    tool: str | None = None
    args: Any = None
    edit: dict[str, Any] | None = None
    """What a person has made of `args` so far. Once it is set, no rule or trust allows the call."""
    paths: dict[str, list[str]] = {}
    """What each path argument resolves to."""
    folder: str = ""
    description: str = ""
    schema: dict[str, Any] | None = None
    said: str = ""
    """What the model wrote, or the script printed, just before."""
    repeat: int = 0
    """How many calls of this prompt had the same tool and arguments."""
    why: Words | None = None
    """Set where a rule or a safeguard insists on asking."""
    rule: str = ""
    """The one allow rule that would spare this question in spite of `why`."""
    name: str | None = None
    """The interrupt's name."""
    reason: Any = None
    """The interrupt's own payload."""
    key: str | None = None
    """The framework's id for the interrupt, to find this question again after a restart."""
    choices: tuple[str, ...] = ()
    """From an input's hint, such as `(t/y/N)`."""
    free_text: bool = False
    """It wants words, not a yes or a no."""
    gates: bool = False
    """The agent's code asks before the call runs, so a yes here is also Mihari's approval."""
    more: int = 0
    """How many iterations a yes to a `limit` adds."""
    parkable: bool = False
    source: str = ""
    """A digest of the agent's source when this was asked."""

    @property
    def is_from_inside(self) -> bool:
        """A tool that has started asks it."""
        return self.call is not None and self.kind != "approval" and not self.gates

    @property
    def is_edited(self) -> bool:
        return self.edit not in (None, self.args)

    @property
    def shown_args(self) -> Any:
        return self.args if self.edit is None else self.edit

    @property
    def can_trust(self) -> bool:
        if self.kind == "approval":
            return True
        return self.kind != "limit" and not self.free_text and bool(self.name or self.tool)


class Reply(Struct, frozen=True, omit_defaults=True):
    """For a `limit`, allow means more iterations and deny means wrap up."""

    verdict: Verdict
    text: str = ""
    """The answer itself for `text`; the reason, for the model, for `deny`."""
    trust: bool = False
    """Give this answer for the rest of the session."""
    args: dict[str, Any] | None = None
    """Edited arguments, for an approval."""
    rule: str | None = None
    """An allow rule to add, for an approval: to the session, or with `always` to the agent."""
    always: bool = False
