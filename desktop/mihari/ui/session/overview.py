"""A whole session's calls and loops, in a form that is quick to draw."""

from dataclasses import dataclass

from mihari.session import records as r
from mihari.session.state import Call, Ending, Row, Session

_SEVERITY: dict[r.Outcome, int] = {
    "ok": 0,
    "cancelled": 0,
    "pending": 1,
    "denied": 2,
    "blocked": 2,
    "error": 3,
    "unknown": 3,
}


@dataclass
class Loop:
    """The numbers of a loop's first and last call."""

    first: int
    last: int


class Overview:
    """Indexes a session's calls, numbered from 0 in the order that they were requested."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.calls: list[Call] = []
        self.positions: list[int] = []
        """Each call's place among the session's rows."""
        self.numbers: dict[str, int] = {}
        self.tools: dict[str, int] = {}
        self.loops: list[Loop] = []
        self._severities = bytearray()
        self._unfinished: list[int] = []
        self._seen = 0
        self._looping = False

    def sync(self) -> None:
        rows = self._session.rows or []
        for position in range(self._seen, len(rows)):
            self._add(position, rows[position])
        self._seen = len(rows)
        for number in self._unfinished:
            self._severities[number] = _SEVERITY[self.calls[number].outcome]
        self._unfinished = [n for n in self._unfinished if self.calls[n].id in self._session.calls]

    def most_notable(self, start: int, stop: int) -> int:
        """The call to draw where several share one mark."""
        return self._severities.index(max(self._severities[start:stop]), start, stop)

    def position_of(self, call_id: str) -> int | None:
        number = self.numbers.get(call_id)
        return None if number is None else self.positions[number]

    def _add(self, position: int, row: Row) -> None:
        match row:
            case Call():
                number = self.numbers[row.id] = len(self.calls)
                self.calls.append(row)
                self.positions.append(position)
                self.tools.setdefault(row.tool, len(self.tools))
                self._severities.append(0)
                self._unfinished.append(number)
                if self._looping:
                    self.loops[-1].last = number
            case r.Alarmed() | r.Halted() if row.first in self.numbers and not self._looping:
                self.loops.append(Loop(self.numbers[row.first], len(self.calls) - 1))
                self._looping = True
            case r.Recovered() | r.Prompted() | Ending():
                self._looping = False
