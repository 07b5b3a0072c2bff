"""Patience with a job that is still running, or with a rate limit."""

import re

from mihari.guard.loops import result_kinds
from mihari.guard.loops.memory import Recent
from mihari.guard.loops.result_kinds import BRIEF, Kind
from mihari.guard.loops.steps import Step

PAUSE = 1.0  # seconds
_TRIES_WITHOUT_PAUSE = 5
_CALLS_BETWEEN = 3
_SLEEPS = re.compile(r"(?<![a-z])(?:sleep|wait|pause)|待")
_POLLS = re.compile(r"stat(?:us|e)|poll|progress|watch|check|health|job")
# A slow call with no more to say than this is a sleep, whatever its name.
_ONLY_SLEPT = re.compile(
    r"|ok|done|none|null|.{0,40}(?:slept|waited|待ちました|待機しました).{0,40}"
)
_WORKED = (Kind.RECEIPT, Kind.CONTENT)


class Waiting:
    """Tells polling and backing off from a loop, by the time that passes between tries."""

    def __init__(self) -> None:
        self._clock = 0.0  # time spent in tools
        self._tries: Recent[object, tuple[int, float]] = Recent()  # how many; clock at the last
        self._since_try = _CALLS_BETWEEN
        self._slept = 0.0  # the part of the clock that was spent on purpose
        self._slept_at: Recent[int, float] = Recent()

    def is_poll(self, step: Step, kind: Kind, values: list[str], text: str, exchange: int) -> bool:
        """Is this a job's status, whatever its words? It is if the agent waits on it."""
        slow = step.seconds >= PAUSE
        if slow and _ONLY_SLEPT.fullmatch(text):
            self._slept += step.seconds
            return False
        if slow and _SLEEPS.search(" ".join([step.tool.lower(), *values])):
            self._slept += step.seconds
        if len(text) > BRIEF or not _may_change(kind, text):
            return False
        before = self._slept_at.get(exchange)
        self._slept_at.keep(exchange, self._slept)
        if before is None or result_kinds.FINISHED.search(text):
            return False
        waits_inside = slow and kind in _WORKED and _looks_like_status(step, text)
        return waits_inside or self._slept - before >= PAUSE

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
            return self._since_try <= _CALLS_BETWEEN and kind in _WORKED
        self._since_try = 0
        # A poll may wait inside its tool, but a slow rejection is no back-off.
        key, now = (exchange, self._clock) if kind is Kind.RUNNING else (step.tool, started)
        tries, last = self._tries.get(key, (0, started))
        tries = 1 if now - last >= PAUSE else tries + 1
        self._tries.keep(key, (tries, self._clock))
        return tries <= _TRIES_WITHOUT_PAUSE


def _may_change(kind: Kind, text: str) -> bool:
    if kind is Kind.FAILURE:
        return bool(result_kinds.NOT_UP.search(text))
    return kind in _WORKED or kind is Kind.EMPTY


def _looks_like_status(step: Step, text: str) -> bool:
    """Whether the tool or its result reads as a status. Slowness alone is not waiting."""
    constant = step.result.isupper() and step.result.strip().isidentifier()
    return constant or bool(
        _POLLS.search(step.tool.lower()) or result_kinds.STATUS_FIELD.search(text)
    )
