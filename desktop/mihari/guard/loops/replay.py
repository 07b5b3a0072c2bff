"""Plays a recorded run through the guard, as if it were happening now."""

from itertools import groupby
from typing import Any

import msgspec

from mihari.guard.loops.guard import LoopGuard
from mihari.guard.loops.steps import Alarm, Step
from mihari.render.display import as_text


class RecordedCall(msgspec.Struct, frozen=True):
    tool: str
    args: Any = None
    result: Any = ""
    error: bool | None = None
    turn: float | str | None = None
    seconds: float | None = None


class RecordedRun(msgspec.Struct, frozen=True):
    id: str | int
    calls: list[RecordedCall]
    prompt: str | None = None


class Replay(msgspec.Struct):
    """The indexes of the calls that raise the first alarm and the halt."""

    alarm: int | None = None
    halt: int | None = None
    cause: Alarm | None = None  # of the first alarm


def replay(run: RecordedRun, max_repeat: dict[str, int]) -> Replay:
    outcome = Replay()
    for _, calls in groupby(enumerate(run.calls), key=lambda pair: pair[1].turn):
        guard = LoopGuard(run.prompt or "", max_repeat)
        for index, call in calls:
            finding = guard.observe(_attempt(guard, index, call))
            if finding.alarm and not outcome.cause:
                outcome.alarm, outcome.cause = index, finding.alarm
            if finding.halt:
                outcome.halt = index
                return outcome
    return outcome


def _attempt(guard: LoopGuard, index: int, call: RecordedCall) -> Step:
    if guidance := guard.refusal(call.tool, call.args):
        return Step(str(index), call.tool, call.args, guidance, blocked=True, iteration=index)
    guard.begin(call.tool, call.args)
    text, seconds = as_text(call.result), call.seconds or 0
    return Step(
        str(index), call.tool, call.args, text, call.error, seconds=seconds, iteration=index
    )
