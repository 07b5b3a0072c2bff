"""Patience with a job that is still running, or with a rate limit."""

from mihari.guard.loops.kinds import Kind
from mihari.guard.loops.recent import Recent
from mihari.guard.loops.steps import Step

PAUSE = 1.0  # seconds
_HASTY_TRIES = 5
_CALLS_BETWEEN = 3


class Waiting:
    def __init__(self) -> None:
        self._clock = 0.0  # time spent in tools
        self._tries: Recent[object, tuple[int, float]] = Recent()  # how many; clock at the last
        self._since_try = _CALLS_BETWEEN

    def excuses(self, step: Step, kind: Kind, exchange: object) -> bool:
        """Is this call part of waiting sensibly? `exchange` identifies the call and its result."""
        if kind is Kind.REFUSED:
            return False
        started = self._clock
        self._clock += step.seconds
        if kind not in (Kind.RUNNING, Kind.THROTTLED):
            self._tries.pop(step.tool, None)
            self._since_try += 1
            # A sleep between polls repeats as they do, and is judged through them.
            return self._since_try <= _CALLS_BETWEEN and kind in (Kind.RECEIPT, Kind.CONTENT)
        self._since_try = 0
        # A poll may wait inside its tool, but a slow rejection is no back-off.
        key, now = (exchange, self._clock) if kind is Kind.RUNNING else (step.tool, started)
        tries, last = self._tries.get(key, (0, started))
        tries = 1 if now - last >= PAUSE else tries + 1
        self._tries.keep(key, (tries, self._clock))
        return tries <= _HASTY_TRIES
