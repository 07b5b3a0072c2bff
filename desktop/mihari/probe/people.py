"""Questions that the agent's own code has for a person."""

import sys
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from . import scope
from .calls import Call, call_on_record
from .falsy_answer import as_no, with_texts
from .wire import Message, wire

_FRAMES_SEARCHED = 8


@dataclass(eq=False)
class Interruption:
    """An interrupt that waits for its answer."""

    native: object
    key: str
    name: str
    reason: Any
    task: str
    agent: str = ""
    call: Call | None = None
    gates: bool = False
    free_text: bool = False
    within: Call | None = None
    choices: tuple[str, ...] = ()
    """The decisions that a review of a call takes."""
    schema: Any = None
    reply: Message = field(default_factory=dict)

    def details(self) -> Message:
        fields = ("name", "reason", "task", "agent", "gates", "free_text", "choices", "schema")
        about_call = (
            self.call.details() if self.call else {"within": self.within and self.within.id}
        )
        return {name: getattr(self, name) for name in fields} | about_call


pending: dict[int, list[Interruption]] = {}
"""By the id of the agent that returned them, until it is invoked again."""

_typed_noes: set[str] = set()
"""The lines that a person has given a script as a no, since it last resumed an agent."""


def ask_interrupts(
    interruptions: list[Interruption], *, parkable: bool, restored: bool = False
) -> list[Any]:
    """Put them all, then wait for every answer."""
    asked = [
        wire.ask(
            "person",
            kind="interrupt",
            key=each.key,
            restored=restored,
            parkable=parkable and (each.call is None or each.call.parkable),
            **each.details(),
        )
        for each in interruptions
    ]
    for reply, each in zip(asked, interruptions, strict=True):
        each.reply = reply.result()
    values = [_value(each.reply, each.call) for each in interruptions]
    replies = zip(values, interruptions, strict=True)
    return [as_no(value) if each.reply["is_no"] else value for value, each in replies]


def ask_input(prompt: str, said: str = "") -> str:
    call = scope.current_call()
    if about := _interruption_in_hand(guess=call is None):
        call, details = about.call, about.details()
    elif call:
        # Before the call runs, it is a hook that asks.
        details = call.details() | {"gates": not call.running}
    else:
        details = {}
    reply = wire.ask("person", kind="input", text=prompt, said=said, **details).result()
    line = str(_value(reply, call))
    if line == "\x04":  # Ctrl-D
        raise EOFError("EOF when reading a line")
    if reply["is_no"]:
        _typed_noes.add(line.strip().lower())
    return line


def with_false_noes(responses: Any) -> Any:
    """What a script resumes an agent with, where it passes on a person's no.

    `input` itself gives a plain string, or `input("[Y/n]") or "y"` would make a no into a yes.
    """
    noes = set(_typed_noes)
    _typed_noes.clear()
    return with_texts(responses, lambda text: as_no(text) if text.strip().lower() in noes else text)


def _value(reply: Message, call: Call | None) -> Any:
    wire.check()
    if call and call.id == reply["call"]:
        call.refusal, call.remark = reply["refusal"] or call.refusal, reply["remark"]
    # After a restart, a call may not be taken up from its record until later.
    if record := call_on_record(reply["call"]):
        record["refusal"] = reply["refusal"] or record["refusal"]
    return reply["value"]


def _interruption_in_hand(*, guess: bool) -> Interruption | None:
    """The one among the caller's variables, or with `guess`, the only one there is."""
    waiting = [each for group in list(pending.values()) for each in group]
    frame: FrameType | None = sys._getframe()
    for _ in range(_FRAMES_SEARCHED):
        if frame is None or not waiting:
            break
        variables = list(frame.f_locals.values())
        held = [each for each in waiting if any(each.native is value for value in variables)]
        if len(held) == 1:
            return held[0]
        frame = frame.f_back
    # A sub-agent's interrupt is pending at each level that it came through.
    distinct = {(each.name, each.call) for each in waiting}
    return waiting[0] if guess and len(distinct) == 1 else None
