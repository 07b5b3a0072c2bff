"""A tool call in any framework: reporting it, asking whether it may run, and ending it."""

import base64
import contextlib
import os
import re
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field

from .. import protocol as p
from ..protocol import Json
from ..wire import Reply, wire

TOO_LARGE = "The tool ran, but its result is larger than the limit of 32 MB, and was dropped."

_LARGEST_RESULT = 32_000_000
_EMPTY = ("", "false", "null", "none", "0", "[]", "{}")


@dataclass(eq=False)
class Call:
    key: str
    """The id that the model gave it."""
    turn: str
    agent: str = ""
    parent: "Call | None" = None
    owner: str | None = None
    """Set if the call can be taken up again after a restart."""
    by_code: bool = False
    """The agent's code made it up, and no model asked for it."""
    id: str = field(default_factory=wire.new_id)
    tool: str = ""
    args: Json = None
    description: str = ""
    schema: dict[str, Json] | None = None
    trait: p.Trait = ""
    earlier_args: Sequence[Json] = ()
    """The arguments that its code gave this tool before that code was run again."""
    running: bool = False
    by_person: bool = False
    """A person saw this very call, and approved it."""
    refusal: str | None = None
    """For the model, if a person said no to the agent's own question about the call."""
    remark: str | None = None
    """For the model, if they answered in words and the tool then says nothing."""
    edit_note: str | None = None
    """For the model, if a person edited the arguments."""
    is_from_api: bool = False
    _reported: str = ""

    @property
    def parkable(self) -> bool:
        """Not at the API: after a restart, the model might ask for something else."""
        return self.owner is not None and not self.is_from_api

    def report(self) -> None:
        """Let the supervisor know the call as it stands now."""
        if (now := p.to_json([self.tool, self.args])) != self._reported:
            seen = p.CallSeen(
                id=self.id,
                turn=self.turn,
                tool=self.tool,
                args=self.args,
                key=self.key,
                agent=self.agent,
                parent=self.parent.id if self.parent else None,
                owner=self.owner,
                by_code=self.by_code,
                earlier_args=list(self.earlier_args),
            )
            wire.tell(seen)
            self._reported = now

    def details(self) -> p.CallDetails:
        self.report()
        paths = resolved_paths(self.args, self.schema)
        return p.CallDetails(self.id, paths, os.getcwd(), self.description, self.schema)

    def permission(self, *, only_decide: bool = False) -> "Future[str | None]":
        """Ask whether it may run. Gives the refusal for the model, or None to run `args`."""
        refusal: Future[str | None] = Reply()
        self.args = _copied(self.args)  # What runs is what was shown, whatever else changes.
        if self._take_over():
            refusal.set_result(None)
            return refusal

        def ask() -> None:
            how = self.trait, self.parkable, self.is_from_api, only_decide
            asked = wire.ask(p.AskCall(self.details(), *how))
            asked.add_done_callback(on_verdict)

        def on_verdict(asked: "Future[p.CallVerdict]") -> None:
            with contextlib.suppress(InvalidStateError):
                try:
                    verdict = asked.result()
                    if isinstance(verdict, p.EditCall):
                        self.args = verdict.args
                        ask()
                    else:
                        refusal.set_result(self._take(verdict))
                except BaseException as error:
                    refusal.set_exception(error)

        def withdraw(_: object) -> None:
            if refusal.cancelled():  # The agent's code gave up waiting.
                self.end("cancelled", "")

        refusal.add_done_callback(withdraw)
        ask()
        return refusal

    def _take_over(self) -> bool:
        """Become the same call that the gate at the API has allowed, if there is one."""
        if not passed_on or self._reported or self.is_from_api:
            return False
        same = (
            each for each in list(passed_on) if (each.tool, each.args) == (self.tool, self.args)
        )
        allowed = next(filter(take_passed_on, same), None)
        if allowed:
            self.id, self.turn, self.by_person = allowed.id, allowed.turn, allowed.by_person
            self._reported = allowed._reported
        return allowed is not None

    def _take(self, verdict: p.RunCall | p.RefuseCall) -> str | None:
        if isinstance(verdict, p.RefuseCall):
            self.by_person, self.edit_note, self.refusal, self.remark = False, None, None, None
            return verdict.message
        self.by_person, self.edit_note = verdict.by_person, verdict.edit_note
        self.refusal = verdict.refusal
        return None

    def notes_on(self, result: str, *, failed: bool) -> list[str]:
        """What the model must be told beside the result."""
        says_nothing = failed or result[:100].strip().lower() in _EMPTY
        notes = (self.refusal, says_nothing and self.remark, self.edit_note)
        return [note for note in notes if note and note not in result]

    def suspend(self) -> None:
        """Report that it has raised an interrupt, and will come to the gate again."""
        wire.tell(p.CallSuspended(self.id))

    def end(
        self,
        outcome: p.Outcome,
        text: str,
        native: Json = None,
        images: Sequence[tuple[str, bytes]] = (),
    ) -> None:
        """Report its result. `native` is what restores that, where its text alone would not."""
        if wire.stopped and outcome != "ok":
            return  # Stop made it fail, so what it did is unknown.
        self.report()
        pictures = [p.Image(kind, base64.b64encode(data).decode()) for kind, data in images]
        wire.tell(p.CallDone(self.id, outcome, text, native, pictures))


passed_on: list[Call] = []
"""Allowed at the model's API, and neither seen to start nor ended."""


def take_passed_on(call: Call) -> bool:
    """False if another thread was first."""
    try:
        passed_on.remove(call)
    except ValueError:
        return False
    return True


def resolved_paths(args: Json, schema: Json = None) -> dict[str, list[str]]:
    """Each path argument, with `~`, `..` and links resolved as the tool would meet them."""
    if not isinstance(args, dict):
        return {}
    paths, shapes = {}, (schema or {}).get("properties") or {}
    for name in args | shapes:
        is_path = re.sub(r"[\s_-]", "", str(name)).lower() in wire.start.path_keys
        if is_path and (value := args.get(name, _default(shapes.get(name)))) is not None:
            # A path that can't be resolved is left out, which forces a question.
            with contextlib.suppress(TypeError, ValueError, OSError):
                items = value if isinstance(value, list) else [value]
                paths[name] = [os.path.realpath(os.path.expanduser(item)) for item in items]
    return paths


def _default(shape: Json) -> Json:
    return shape.get("default") if isinstance(shape, dict) else None


def _copied(value: Json) -> Json:
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if type(value) is list else value


def is_too_large(result: Json) -> bool:
    return _size_of(result) > _LARGEST_RESULT


def _size_of(value: Json) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, dict | list):
        return sum(map(_size_of, value.values() if isinstance(value, dict) else value))
    return 8
