"""A tool call in any framework: reporting it, asking whether it may run, and ending it."""

import base64
import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any

from . import scope
from .wire import Message, to_json, wire

LARGEST_RESULT = 32_000_000
TOO_LARGE = "The tool ran, but its result is larger than the limit of 32 MB, and was dropped."

_EMPTY = ("", "false", "null", "none", "0", "[]", "{}")


@dataclass(eq=False)
class Call:
    key: str
    task: str
    agent: str = ""
    parent: "Call | None" = None
    owner: str | None = None
    """Set if the call can be taken up again after a restart."""
    by_code: bool = False
    """The agent's code made it up, and no model asked for it."""
    id: str = field(default_factory=wire.new_id)
    tool: str = ""
    args: Any = None
    description: str = ""
    schema: Any = None
    trait: str = ""
    earlier_args: Sequence[Any] = ()
    """Its code is being run again, and last time called this tool with these in place of `args`."""
    running: bool = False
    by_person: bool = False
    """A person saw this very call, and approved it."""
    refusal: str | None = None
    """For the model, if a person said no to the agent's own question about the call."""
    remark: str | None = None
    """For the model, if they answered in words and the tool then says nothing."""
    note: str | None = None
    """For the model, if a person edited the arguments."""
    _reported: str = ""

    @property
    def parkable(self) -> bool:
        return self.owner is not None

    def report(self) -> None:
        """Let the supervisor know the call as it stands now."""
        if (now := to_json([self.tool, self.args])) != self._reported:
            wire.tell(
                "call_requested",
                id=self.id,
                task=self.task,
                tool=self.tool,
                args=self.args,
                key=self.key,
                agent=self.agent,
                parent=self.parent and self.parent.id,
                owner=self.owner,
                by_code=self.by_code,
                earlier_args=self.earlier_args,
            )
            self._reported = now

    def details(self) -> Message:
        """What any question about the call shows beside its arguments."""
        self.report()
        paths = resolved_paths(self.args, self.schema)
        return {
            "call": self.id,
            "paths": paths,
            "folder": os.getcwd(),
            "description": self.description,
        }

    def permission(self) -> "Future[str | None]":
        """None if `args`, perhaps edited by then, may run; else the refusal for the model."""
        verdict: Future[str | None] = Future()
        self.args = _copied(self.args)  # What runs is what was shown, whatever else changes.

        def ask() -> None:
            fields = {"schema": self.schema, "trait": self.trait, "parkable": self.parkable}
            wire.ask("gate", **self.details(), **fields).add_done_callback(hear)

        def hear(asked: "Future[Message]") -> None:
            with contextlib.suppress(InvalidStateError):
                try:
                    reply = asked.result()
                    if "edit" in reply:
                        self.args = reply["edit"]
                        ask()
                    else:
                        self.note, self.by_person = reply.get("note"), reply.get("by_person", False)
                        self.refusal = reply.get("refusal")
                        self.remark = self.remark if reply["run"] else None
                        verdict.set_result(None if reply["run"] else reply["message"])
                except BaseException as error:
                    verdict.set_exception(error)

        def withdraw(_: object) -> None:
            if verdict.cancelled():  # The agent's code gave up waiting.
                self.end("cancelled", "")

        verdict.add_done_callback(withdraw)
        ask()
        return verdict

    @contextlib.contextmanager
    def in_progress(self) -> Iterator[None]:
        wire.check()
        self.running = True
        scope.running_calls[self.id] = self
        outer = scope.enter(scope.Scope(self.task, self))
        try:
            yield
        finally:
            scope.enter(outer)
            del scope.running_calls[self.id]
            self.running = False

    def notes_on(self, result: str, *, failed: bool) -> list[str]:
        """What the model must be told beside the result."""
        says_nothing = failed or result[:100].strip().lower() in _EMPTY
        notes = (self.refusal, says_nothing and self.remark, self.note)
        return [note for note in notes if note and note not in result]

    def suspend(self) -> None:
        wire.tell("call_suspended", id=self.id)

    def end(
        self,
        outcome: str,
        text: str,
        native: Any = None,
        images: Sequence[tuple[str, bytes]] = (),
    ) -> None:
        if wire.stopped and outcome != "ok":
            return  # Stop made it fail, so what it did is unknown.
        self.report()
        pictures = [
            {"format": kind, "data": base64.b64encode(data).decode()} for kind, data in images
        ]
        extra = {} if native is None else {"native": native}
        wire.tell("call_done", id=self.id, outcome=outcome, result=text, images=pictures, **extra)


def call_on_record(id: str | None) -> Message | None:
    """As the supervisor had it when this run began."""
    histories = wire.start["histories"].values()
    return next((c for each in histories for c in each.get("calls", []) if c["id"] == id), None)


def resolved_paths(args: Any, schema: Any = None) -> dict[str, list[str]]:
    """Each path argument, with `~`, `..` and links resolved as the tool would meet them."""
    if not isinstance(args, dict):
        return {}
    paths, shapes = {}, (schema or {}).get("properties") or {}
    for name in args | shapes:
        is_path = re.sub(r"[\s_-]", "", str(name)).lower() in wire.start["path_keys"]
        if is_path and (value := args.get(name, _default(shapes.get(name)))) is not None:
            with contextlib.suppress(TypeError, ValueError, OSError):  # Unresolved, it is doubted.
                items = value if isinstance(value, list) else [value]
                paths[name] = [os.path.realpath(os.path.expanduser(item)) for item in items]
    return paths


def _default(shape: Any) -> Any:
    return shape.get("default") if isinstance(shape, dict) else None


def _copied(value: Any) -> Any:
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if type(value) is list else value


def size_of(value: Any) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, dict | list):
        return sum(map(size_of, value.values() if isinstance(value, dict) else value))
    return 8
