"""The response to a loop, in steps: mark, alarm and block, halt."""

from collections import deque
from collections.abc import Mapping
from typing import Any

from mihari.guard.loops import advice
from mihari.guard.loops.fingerprints import read_call
from mihari.guard.loops.history import History
from mihari.guard.loops.recent import Recent
from mihari.guard.loops.steps import Alarm, Finding, Step

_CHANCES = 3  # iterations that may be wasted after an alarm


class LoopGuard:
    """Watches the calls of one prompt."""

    def __init__(self, prompt: str, max_repeat: Mapping[str, int] = {}) -> None:
        self._max_repeat = max_repeat
        self._history = History()
        self._history.hear(prompt)
        self._excused: set[str] = set()
        self._started: Recent[int, int] = Recent()
        self._tried: deque[str] = deque(maxlen=6)
        self._spent: Recent[int, None] = Recent()
        self._alarm: Alarm | None = None
        self._strikes: set[int] = set()

    def hear(self, text: str) -> None:
        self._history.hear(text)
        self._lift()

    def excuse(self, tool: str) -> None:
        self._excused.add(tool)
        self._lift()

    def refusal(self, tool: str, args: Any) -> str | None:
        if tool in self._excused:
            return None
        call, _ = read_call(tool, args)
        if limit := self._max_repeat.get(tool):
            return advice.limit_reached(tool, limit) if self._started.get(call, 0) >= limit else None
        if self._alarm and call in self._spent:
            return advice.not_run(self._alarm.guidance)
        return None

    def begin(self, tool: str, args: Any) -> None:
        if tool in self._max_repeat:
            call, _ = read_call(tool, args)
            self._started.keep(call, self._started.get(call, 0) + 1)

    def observe(self, step: Step) -> Finding:
        v = self._history.judge(step)
        if v.progress:
            recovered = self._alarm is not None
            self._lift()
            return Finding(v.repeat, v.related, recovered=recovered)
        if step.tool in self._excused or not (v.wasted or v.loop or step.blocked):
            return Finding(v.repeat, v.related)
        self._spent.keep(v.call, None)
        if self._alarm:
            self._strikes.add(step.iteration)
            halt = self._alarm if len(self._strikes) > _CHANCES else None
            return Finding(v.repeat, v.related, halt=halt)
        self._tried.append(advice.describe(step))
        if v.loop:
            why = advice.explain(step.tool, v.kind, v.loop.total)
            self._alarm = Alarm(step.tool, why, advice.change_course(self._tried), v.loop.ids[0])
            self._strikes = {step.iteration}
        return Finding(v.repeat, v.related, alarm=self._alarm)

    def _lift(self) -> None:
        self._alarm = None
        self._spent.clear()
        self._tried.clear()
