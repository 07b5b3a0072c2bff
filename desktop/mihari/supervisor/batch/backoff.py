"""What to do when tasks keep failing alike: wait longer each time, and in the end give up."""

import re

from mihari.session.summary import Summary
from mihari.words import Words, say

_ALIKE_BEFORE_WAITING = 3
_WAITS_BEFORE_GIVING_UP = 30
_FIRST_WAIT, _GROWTH, _LONGEST_WAIT = 2.0, 3, 300.0
_PARTICULARS = re.compile(r"""\S*\d\S*|'[^']*'|"[^"]*\"""")


class Backoff:
    def __init__(self) -> None:
        self.why = Words("")
        self.give_up: Words | None = None
        self._alike = 0
        self._waits = 0
        self._kind = ""

    @property
    def wait(self) -> float:
        """Seconds before the next task. While it is above zero, tasks go one at a time."""
        if self._alike < _ALIKE_BEFORE_WAITING:
            return 0.0
        return min(_LONGEST_WAIT, _FIRST_WAIT * _GROWTH ** float(self._waits))

    def hear(self, ended: Summary, *, alone: bool = True) -> None:
        """Tasks that were under way together count as one try: only the last is `alone`."""
        if ended.status == "stopped":
            return
        if ended.reason == "price":
            self.give_up = ended.why
        problem = ended.problem
        if ended.status != "failed" or problem is None:
            self._alike = 0
            return
        kind = problem.kind
        cause = problem.cause.english.replace(ended.prompt, "")
        likeness = kind if kind == "unreachable" else _PARTICULARS.sub("", cause)
        self._alike = self._alike + 1 if likeness == self._kind else 1
        self._kind, self.why = likeness, problem.cause
        if self._alike <= _ALIKE_BEFORE_WAITING:
            self._waits = 0
        elif alone:
            self._waits += 1
        if kind in ("credentials", "input"):
            self.give_up = say(
                "The batch stopped, as every task would fail. {cause} {advice}",
                cause=problem.cause,
                advice=problem.advice or "",
            )
        elif self._waits >= _WAITS_BEFORE_GIVING_UP:
            self.give_up = say(
                "The batch stopped after {count} tasks in a row failed alike. {cause}",
                count=self._alike,
                cause=problem.cause,
            )
