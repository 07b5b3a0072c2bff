"""Which rows to show: those that hold some text, and are of some kind."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

from mihari.session import display
from mihari.session import records as r
from mihari.session.state import Asking, Call, Ending, Row, Speech
from mihari.session.values import leaves
from mihari.words import tr

Only = Literal["all", "errors", "repeats", "decisions"]


def folded(text: str) -> str:
    """Blind to case, and to full or half width."""
    return unicodedata.normalize("NFKC", text).casefold()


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
        if not self.text or self.is_in(whole_text(row)):
            return True
        # As JSON, an argument's quotes and backslashes are escaped.
        if not isinstance(row, Call) or set(self.text).isdisjoint('"\\'):
            return False
        return any(self.is_in(str(value)) for _, value in leaves(row.args))

    def is_in(self, text: str) -> bool:
        return folded(self.text) in folded(text)


def whole_text(row: Row) -> str:
    """A row with nothing left out, to search or to copy."""
    match row:
        case Call():
            return f"{row.tool} {display.as_text(row.args)}\n{row.result}"
        case Speech() | r.Prompted() | r.Told() | r.Output() | r.Notice():
            return str(row.text)
        case Asking():
            return str(row.question.text)
        case r.Alarmed() | r.Halted():
            return str(row.why)
        case r.Recovered():
            return tr("The agent got out of the loop")
        case r.Paused():
            return tr("Paused") if row.on else tr("Resumed")
        case Ending(record=record):
            status, problem = display.status_word(record.status, record.reason), record.problem
            parts = (status, record.why, problem and problem.cause, problem and problem.advice)
            return record.answer or "\n".join(str(part) for part in parts if part)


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
