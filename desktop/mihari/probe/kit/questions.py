"""Questions that the agent's own code has for a person."""

import sys
from dataclasses import dataclass
from types import FrameType

from .. import protocol as p
from ..protocol import Json
from ..wire import wire
from . import past, scope
from .calls import Call
from .falsy_answer import falsy, remember_no

_FRAMES_SEARCHED = 8
_END_OF_INPUT = "\x04"


@dataclass(eq=False)
class Interruption:
    """An interrupt that waits for its answer."""

    native: object
    """The framework's own object."""
    key: str
    name: str
    reason: Json
    turn: str
    agent: str = ""
    call: Call | None = None
    gates: bool = False
    free_text: bool = False
    within: Call | None = None
    choices: tuple[str, ...] = ()

    def question(self) -> p.CodeQuestion:
        return p.CodeQuestion(
            turn=self.turn,
            agent=self.agent,
            call=self.call.details() if self.call else None,
            within=self.within.id if self.within else None,
            name=self.name,
            reason=self.reason,
            gates=self.gates,
            free_text=self.free_text,
            choices=self.choices,
        )


pending: dict[int, list[Interruption]] = {}
"""By the id of the agent that returned them, until it is invoked again."""


def all_pending() -> list[Interruption]:
    return [each for group in list(pending.values()) for each in group]


def ask_interrupts(
    interruptions: list[Interruption], *, parkable: bool, restored: bool = False
) -> list[p.Answer]:
    """Send them all, then wait for every answer. The value of a no tests as false."""

    def ask_for(each: Interruption) -> p.AskInterrupt:
        can_park = parkable and (each.call is None or each.call.parkable)
        return p.AskInterrupt(each.question(), each.key, can_park, restored)

    asked = [wire.ask(ask_for(each)) for each in interruptions]
    answers = [each.result() for each in asked]
    for answer, each in zip(answers, interruptions, strict=True):
        _take(answer, each.call)
        answer.value = falsy(answer.value) if answer.is_no else answer.value
    return answers


def ask_input(prompt: str, printed_before: str = "") -> str:
    """Ask for a line, as `input` does.

    A no stays a plain string here, or `input("[Y/n]") or "y"` would make it a yes.
    """
    call = scope.current_call()
    if about := _interruption_at_hand(guess=call is None):
        call, question = about.call, about.question()
    elif call:  # Before the call runs, it is a hook that asks.
        question = p.CodeQuestion(call=call.details(), gates=not call.running)
    else:
        question = p.CodeQuestion()
    answer = wire.ask(p.AskInput(question, prompt, printed_before)).result()
    _take(answer, call)
    if answer.value == _END_OF_INPUT:
        raise EOFError("EOF when reading a line")
    return str(answer.value)


def _take(answer: p.Answer, call: Call | None) -> None:
    """Keep what the model must later be told of an answer."""
    wire.raise_if_stopped()
    if answer.is_no:
        remember_no(answer.value)
    if call and call.id == answer.call:
        call.refusal, call.remark = answer.refusal or call.refusal, answer.remark
    # After a restart, a call may not be taken up from its record until later.
    if record := past.call_with_id(answer.call):
        record.refusal = answer.refusal or record.refusal


def _interruption_at_hand(*, guess: bool) -> Interruption | None:
    """The one among the caller's variables, or with `guess`, the only one there is."""
    waiting = all_pending()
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
