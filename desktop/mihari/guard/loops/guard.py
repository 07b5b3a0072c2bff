"""The response to a loop, in steps: mark, alarm and block, halt."""

import reprlib
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from mihari.guard.loops.fingerprints import read_call
from mihari.guard.loops.memory import Recent
from mihari.guard.loops.progress import History, Verdict
from mihari.guard.loops.result_kinds import Kind
from mihari.guard.loops.steps import Alarm, Finding, Step
from mihari.words import Words, say

_CHANCES = 3  # iterations wasted after an alarm that lead to a halt
_QUOTED = 6  # calls that the guidance lists

_ANSWER = "finish now with your best answer: say what you found and what is still unknown."
_WAY_OUT = f"Take a different approach, or {_ANSWER}"
_brief = reprlib.Repr()
_brief.maxstring, _brief.maxlevel = 100, 2


class LoopGuard:
    """Watches the calls of one prompt."""

    def __init__(self, prompt: str, max_repeat: Mapping[str, int] = {}) -> None:
        self._max_repeat = max_repeat
        self._history = History()
        self._history.add_message(prompt)
        self._excused: set[str] = set()
        self._started: Recent[int, int] = Recent()
        self._denied: Recent[int, int] = Recent()
        # Since the last progress:
        self._fruitless: Recent[int, None] = Recent()
        self._tried: deque[Step] = deque(maxlen=_QUOTED)
        self._alarm: Alarm | None = None
        self._chances = _CHANCES
        self._last_counted = 0  # the latest iteration that raised the alarm or used a chance

    def add_message(self, text: str) -> None:
        """Note a person's message, which is new information and may hold a list."""
        self._history.add_message(text)
        self._clear_alarm()

    def excuse(self, tool: str) -> None:
        """Stop taking this tool's calls for a loop."""
        self._excused.add(tool)
        if self._alarm and self._alarm.tool == tool:
            self.add_message("")

    def refusal(self, tool: str, args: Any) -> str | None:
        """Guidance to return in place of running this call, or None if it may run."""
        limit = self._max_repeat.get(tool)
        if tool in self._excused or (limit is None and not self._alarm):
            return None
        call, _ = read_call(tool, args)
        if self._alarm and call in self._fruitless:
            return not_run(self._alarm.guidance)
        if limit is not None and self._started.get(call, 0) >= limit:
            return limit_reached(tool, limit)
        return None

    def begin(self, tool: str, args: Any) -> None:
        """The call is starting. A limit counts it from now, before its result is in."""
        call, _ = read_call(tool, args)
        self._started.keep(call, self._started.get(call, 0) + 1)

    def times_called(self, tool: str, args: Any) -> int:
        """How often this very call has started, or been denied."""
        call, _ = read_call(tool, args)
        return max(self._started.get(call, 0), self._denied.get(call, 0))

    def observe(self, step: Step) -> Finding:
        """Judge a call that has ended, even if it was denied or blocked."""
        verdict = self._history.judge(step)
        is_failure = verdict.kind in (Kind.FAILURE, Kind.THROTTLED)
        return msgspec.structs.replace(self._respond(step, verdict), is_failure=is_failure)

    def _respond(self, step: Step, verdict: Verdict) -> Finding:
        if step.denied:
            self._denied.keep(verdict.call, self._denied.get(verdict.call, 0) + 1)
        repeat, related = verdict.repeat, verdict.similar.ids[:-1]
        if verdict.progress:
            recovered = self._alarm is not None
            self._clear_alarm()
            return Finding(repeat, related, recovered=recovered)
        if self._is_tolerated(step, verdict):
            return Finding(repeat, related)
        self._fruitless.keep(verdict.call, None)
        self._tried.append(step)
        if verdict.must_halt or self._uses_last_chance(step, verdict):
            halt = _alarm_for(step, verdict, finish(self._tried))
            return Finding(repeat, related, halt=halt)
        if self._alarm or not verdict.looping:
            return Finding(repeat, related)
        self._alarm = _alarm_for(step, verdict, change_course(self._tried, verdict.kind))
        self._last_counted = step.iteration
        return Finding(repeat, related, alarm=self._alarm)

    def _is_tolerated(self, step: Step, verdict: Verdict) -> bool:
        if verdict.tolerated or step.tool in self._excused:
            return True
        allowed = self._max_repeat.get(step.tool, 0)
        return verdict.kind is not Kind.REFUSED and verdict.similar.total <= allowed

    def _uses_last_chance(self, step: Step, verdict: Verdict) -> bool:
        if not (self._alarm and verdict.wasted and step.iteration > self._last_counted):
            return False
        self._last_counted = step.iteration
        self._chances -= 1
        return self._chances <= 0

    def _clear_alarm(self) -> None:
        self._fruitless.clear()
        self._tried.clear()
        self._alarm = None
        self._chances = _CHANCES


def _alarm_for(step: Step, verdict: Verdict, guidance: str) -> Alarm:
    why = explain(step.tool, verdict.kind, verdict.similar.total)
    return Alarm(step.tool, why, guidance, verdict.similar.ids[0])


def explain(tool: str, kind: Kind, count: int) -> Words:
    match kind:
        case Kind.FAILURE:
            return say("{tool} failed the same way {count} times.", tool=tool, count=count)
        case Kind.EMPTY:
            return say("{tool} found nothing {count} times.", tool=tool, count=count)
        case Kind.REFUSED:
            return say("{tool} was called {count} times with no progress.", tool=tool, count=count)
        case Kind.RUNNING | Kind.THROTTLED:
            return say("{tool} was tried {count} times without a pause.", tool=tool, count=count)
        case _:
            return say("{tool} gave the same result {count} times.", tool=tool, count=count)


def change_course(tried: Iterable[Step], kind: Kind) -> str:
    if kind in (Kind.RUNNING, Kind.THROTTLED):
        return f"{_list_of_tries(tried)}This needs time. Wait before you ask again, or {_ANSWER}"
    return f"{_list_of_tries(tried)}Repeating these is unlikely to help. {_WAY_OUT}"


def finish(tried: Iterable[Step]) -> str:
    return f"{_list_of_tries(tried)}Stop trying, and {_ANSWER}"


def not_run(guidance: str) -> str:
    return f"This call was skipped because you have already made it. {guidance}"


def limit_reached(tool: str, limit: int) -> str:
    times = "once" if limit == 1 else f"{limit} times"
    return not_run(f"The user allows {tool} to run {times} with the same arguments. {_WAY_OUT}")


def _list_of_tries(tried: Iterable[Step]) -> str:
    lines = "".join(dict.fromkeys(map(_line, tried)))
    return f"Your recent calls have brought no new information. You have tried:\n{lines}"


def _line(step: Step) -> str:
    outcome = "was not run" if step.denied or step.blocked else f"gave {_brief.repr(step.result)}"
    return f"- {step.tool} with {_brief.repr(step.args)}, which {outcome}\n"
