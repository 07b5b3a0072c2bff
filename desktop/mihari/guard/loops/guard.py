"""The response to a loop, in steps: mark, alarm and block, halt."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import msgspec

from mihari.guard.loops import advice
from mihari.guard.loops.fingerprints import read_call
from mihari.guard.loops.history import History, Verdict
from mihari.guard.loops.kinds import Kind
from mihari.guard.loops.recent import Recent
from mihari.guard.loops.steps import Alarm, Finding, Step

_CHANCES = 3  # iterations wasted after an alarm that lead to a halt
_QUOTED = 6  # calls that the guidance lists


class LoopGuard:
    """Watches the calls of one prompt."""

    def __init__(self, prompt: str, max_repeat: Mapping[str, int] = {}) -> None:
        self._max_repeat = max_repeat
        self._history = History()
        self._history.hear(prompt)
        self._excused: set[str] = set()
        self._started: Recent[int, int] = Recent()
        self._denied: Recent[int, int] = Recent()
        # Since the last progress:
        self._spent: Recent[int, None] = Recent()
        self._tried: deque[Step] = deque(maxlen=_QUOTED)
        self._alarm: Alarm | None = None
        self._chances = _CHANCES
        self._charged = 0  # the latest iteration that raised the alarm or used a chance

    def hear(self, text: str) -> None:
        """A person's message: new information, which may hold a list."""
        self._history.hear(text)
        self._lift()

    def excuse(self, tool: str) -> None:
        """A person says that what this tool does is not a loop."""
        self._excused.add(tool)
        if self._alarm and self._alarm.tool == tool:
            self.hear("")

    def refusal(self, tool: str, args: Any) -> str | None:
        """Guidance to return in place of running this call, or None if it may run."""
        limit = self._max_repeat.get(tool)
        if tool in self._excused or (limit is None and not self._alarm):
            return None
        call, _ = read_call(tool, args)
        if self._alarm and call in self._spent:
            return advice.not_run(self._alarm.guidance)
        if limit is not None and self._started.get(call, 0) >= limit:
            return advice.limit_reached(tool, limit)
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
        """To be called after every call, denied and blocked ones too."""
        verdict = self._history.judge(step)
        is_failure = verdict.kind in (Kind.FAILURE, Kind.THROTTLED)
        return msgspec.structs.replace(self._respond(step, verdict), is_failure=is_failure)

    def _respond(self, step: Step, verdict: Verdict) -> Finding:
        if step.denied:
            self._denied.keep(verdict.call, self._denied.get(verdict.call, 0) + 1)
        repeat, related = verdict.repeat, verdict.kin.ids[:-1]
        if verdict.progress:
            recovered = self._alarm is not None
            self._lift()
            return Finding(repeat, related, recovered=recovered)
        if self._is_tolerated(step, verdict):
            return Finding(repeat, related)
        self._spent.keep(verdict.call, None)
        self._tried.append(step)
        if verdict.hopeless or self._uses_last_chance(step, verdict):
            halt = _alarm_for(step, verdict, advice.finish(self._tried))
            return Finding(repeat, related, halt=halt)
        if self._alarm or not verdict.looping:
            return Finding(repeat, related)
        self._alarm = _alarm_for(step, verdict, advice.change_course(self._tried, verdict.kind))
        self._charged = step.iteration
        return Finding(repeat, related, alarm=self._alarm)

    def _is_tolerated(self, step: Step, verdict: Verdict) -> bool:
        if verdict.tolerated or step.tool in self._excused:
            return True
        allowed = self._max_repeat.get(step.tool, 0)
        return verdict.kind is not Kind.REFUSED and verdict.kin.total <= allowed

    def _uses_last_chance(self, step: Step, verdict: Verdict) -> bool:
        if not (self._alarm and verdict.wasted and step.iteration > self._charged):
            return False
        self._charged = step.iteration
        self._chances -= 1
        return self._chances <= 0

    def _lift(self) -> None:
        self._spent.clear()
        self._tried.clear()
        self._alarm = None
        self._chances = _CHANCES


def _alarm_for(step: Step, verdict: Verdict, guidance: str) -> Alarm:
    why = advice.explain(step.tool, verdict.kind, verdict.kin.total)
    return Alarm(step.tool, why, guidance, verdict.kin.ids[0])
