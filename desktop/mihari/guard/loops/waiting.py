"""Patience with a job that is still running, or with a rate limit."""

from mihari.guard.loops.kinds import Kind
from mihari.guard.loops.recent import Recent
from mihari.guard.loops.steps import Step

_HASTY_TRIES = 5
_PAUSE = 1.0  # seconds
_CALLS_BETWEEN = 3


class Waiting:
    def __init__(self) -> None:
        self._clock = 0.0  # time spent in tools
        self._tries: Recent[int, tuple[int, float]] = Recent()  # hasty tries, clock at the last
        self._since_try = _CALLS_BETWEEN

    def excuses(self, step: Step, call: int, kind: Kind) -> bool:
        """Is this call part of waiting sensibly? To be asked once about every call."""
        started = self._clock
        self._clock += step.seconds
        if kind not in (Kind.RUNNING, Kind.THROTTLED):
            # A sleep between polls repeats as they do, and is judged through them.
            self._since_try += 1
            return self._since_try <= _CALLS_BETWEEN and kind in (Kind.RECEIPT, Kind.CONTENT)
        self._since_try = 0
        tries, last = self._tries.get(call, (0, started))
        # A poll may wait inside the tool; a slow rejection is no back-off.
        paused = (self._clock if kind is Kind.RUNNING else started) - last >= _PAUSE
        tries = 1 if paused else tries + 1
        self._tries.keep(call, (tries, self._clock))
        return tries <= _HASTY_TRIES

    def start_over(self) -> None:
        self._tries.clear()
