"""What waits for a person, and what they reply."""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from mihari.words import Words

Verdict = Literal["allow", "deny", "text"]
Budget = Literal["cost", "tokens", "time"]

END_OF_INPUT = "\x04"
"""As the answer to an `input`, it raises EOFError there."""
STORED_NAMES = {"turn": "task", "runs_own_loop": "script"}
"""Fields that format 1 stores under another name."""


class _Question(Struct, frozen=True, omit_defaults=True, tag_field="kind", rename=STORED_NAMES):
    """What every question has. A dialog or a terminal needs nothing else to ask it."""

    id: str
    text: Words
    turn: str = ""
    agent: str = ""
    """The sub-agent that asks; empty for the session's own."""
    within: str | None = None
    """The innermost call that can't end before this is answered."""
    said: str = ""
    """What the model wrote, or the script printed, just before."""
    parkable: bool = False
    source: str = ""
    """A digest of the agent's source when this was asked."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def wants_words(self) -> bool:
        """Whether it asks for text, and not for a yes or a no."""
        return isinstance(self, CodeQuestion) and self.free_text

    @property
    def is_chat_turn(self) -> bool:
        """Whether it is a script's plain `input`, which the message box answers."""
        is_plain = isinstance(self, Input) and not (self.call or self.choices or self.is_secret)
        return is_plain and self.wants_words


class CallQuestion(_Question, frozen=True):
    """A question that can be about a tool call."""

    call: str | None = None
    tool: str | None = None
    args: Any = None
    edit: dict[str, Any] | None = None
    """What a person has made of `args` so far. Once it is set, no rule or trust allows the call."""
    paths: dict[str, list[str]] = {}
    """What each path argument resolves to."""
    folder: str = ""
    description: str = ""
    schema: dict[str, Any] | None = None

    @property
    def is_edited(self) -> bool:
        return self.edit not in (None, self.args)

    @property
    def shown_args(self) -> Any:
        return self.args if self.edit is None else self.edit


class Approval(CallQuestion, frozen=True, tag="approval"):
    """Mihari asks whether a call may run."""

    repeat: int = 0
    """How many calls of this turn had the same tool and arguments."""
    why: Words | None = None
    """Set where a rule or a safeguard insists on asking."""
    rule: str = ""
    """The one allow rule that would spare this question in spite of `why`."""
    is_offer: bool = False
    """It is about no call, but about offering the model a tool that its provider runs."""
    asks_itself: bool = False
    """In an earlier call, the tool had a question of its own after it had been approved."""
    holds_reply: bool = False
    """The call is decided at the model's API, so the program is still waiting for the reply."""


class CodeQuestion(CallQuestion, frozen=True):
    """The agent's own code asks."""

    name: str | None = None
    """The interrupt's name."""
    reason: Any = None
    """The interrupt's own payload."""
    key: str | None = None
    """The framework's id for the interrupt, to find this question again after a restart."""
    choices: tuple[str, ...] = ()
    """From an input's hint, such as `(t/y/N)`, or the decisions that a review of a call takes."""
    free_text: bool = False
    gates: bool = False
    """It is asked before the call runs, so a yes here is also Mihari's approval."""

    @property
    def can_trust(self) -> bool:
        return not self.free_text and bool(self.name or self.tool)


class Interrupt(CodeQuestion, frozen=True, tag="interrupt"):
    """The framework has paused the agent until this is answered."""


class Input(CodeQuestion, frozen=True, tag="input"):
    """A script reads a line."""

    is_secret: bool = False
    """It is a password. The journal has a mask in place of the answer."""
    on_terminal: bool = False
    """The program shows its own prompt, and reads its own terminal."""


class LimitQuestion(_Question, frozen=True, tag="limit"):
    """Mihari asks whether to go on past the iteration limit, or past a budget."""

    more: int = 0
    """How many iterations a yes adds."""
    budget: Budget | None = None
    raised_to: str = ""
    """What a yes makes of the budget or the limit, as it is shown."""

    # It is about no call. These let a list show any question alike.
    call: ClassVar[None] = None
    tool: ClassVar[None] = None
    args: ClassVar[None] = None
    edit: ClassVar[None] = None
    shown_args: ClassVar[None] = None
    is_edited: ClassVar[bool] = False


Question = Approval | Interrupt | Input | LimitQuestion


class Reply(Struct, frozen=True, omit_defaults=True):
    """A person's reply. For a `limit`, allow raises it and deny ends the work."""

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
    """For a `limit`: keep the raised one for this agent."""
