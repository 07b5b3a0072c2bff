"""Questions that the agent's own code has for a person."""

import sys
from collections.abc import Callable
from concurrent.futures import Future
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


def ask_input(prompt: str, from_terminal: Callable[[str], str] | None = None) -> str:
    """Ask for a line, as `input` does.

    A no stays a plain string here, or `input("[Y/n]") or "y"` would make it a yes.
    """
    call = scope.current_call()
    if about := _interruption_at_hand(guess=call is None):
        call, question = about.call, about.question()
    elif call:  # Before the call runs, it is a hook that asks.
        question = p.CodeQuestion(call=call.details(), gates=not call.running)
    else:
        inside = scope.current()
        question = p.CodeQuestion(turn=inside.turn if inside else "")
    ask = p.AskInput(question, prompt, wire.new_id())
    if from_terminal and not (about or question.gates):  # An approval must show its call.
        answer = _first_answer(ask, from_terminal)
    else:
        answer = wire.ask(ask).result()
    _take(answer, call)
    return _line_in(answer)


def ask_secret(prompt: str) -> str:
    ask = p.AskInput(p.CodeQuestion(free_text=True), prompt, wire.new_id(), is_secret=True)
    return _line_in(wire.ask(ask).result())


def _first_answer(ask: p.AskInput, from_terminal: Callable[[str], str]) -> p.Answer:
    """Read the terminal as the program does alone, while the window may answer too."""
    ask.on_terminal = is_reading = True
    line = None

    def end_read(asked: "Future[p.Answer]") -> None:
        if is_reading and not asked.exception():
            wire.tell(p.TypeLine(str(asked.result().value)))

    asked = wire.ask(ask)
    asked.add_done_callback(end_read)
    try:
        line = from_terminal(ask.prompt)
    except EOFError:
        line = _END_OF_INPUT
    finally:
        is_reading = False
        wire.tell(p.LineTyped(ask.id, line))
    return asked.result()


def _line_in(answer: p.Answer) -> str:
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
