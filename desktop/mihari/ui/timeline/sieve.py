"""Which rows to show: those that hold some text, and are of some kind."""

from dataclasses import dataclass
from typing import Literal

from mihari.session import display
from mihari.session import records as r
from mihari.session.state import Asking, Call, Ending, Row, Speech
from mihari.ui.timeline.lines import line_for

Only = Literal["all", "errors", "repeats", "decisions"]


@dataclass(frozen=True)
class Sieve:
    text: str = ""
    only: Only = "all"

    @property
    def is_open(self) -> bool:
        return not self.text and self.only == "all"

    def passes(self, row: Row) -> bool:
        if not _KINDS[self.only](row):
            return False
        return not self.text or self.text.casefold() in whole_text(row).casefold()


def whole_text(row: Row) -> str:
    """A row with nothing left out, to search or to copy."""
    match row:
        case Call():
            return f"{row.tool} {display.as_text(row.args)}\n{row.result}"
        case Speech() | r.Prompted() | r.Told() | r.Output():
            return row.text
        case Ending(record=r.RunEnded(answer=str(answer))):
            return answer
        case _:
            return str(line_for(row))


def _is_error(row: Row) -> bool:
    match row:
        case Call():
            return row.outcome in ("error", "unknown")
        case Ending():
            return row.record.status == "failed"
        case _:
            return isinstance(row, r.Notice) and row.warning


def _is_repeat(row: Row) -> bool:
    match row:
        case Call():
            return bool(row.repeat or row.related) or row.outcome == "blocked"
        case r.Halted():
            return row.reason == "loop"
        case _:
            return isinstance(row, r.Alarmed | r.Recovered)


def _is_decision(row: Row) -> bool:
    if isinstance(row, Call):
        return bool(row.askings) or row.outcome in ("denied", "blocked")
    return isinstance(row, Asking | r.Alarmed | r.Halted)


_KINDS = {
    "all": lambda row: True,
    "errors": _is_error,
    "repeats": _is_repeat,
    "decisions": _is_decision,
}
