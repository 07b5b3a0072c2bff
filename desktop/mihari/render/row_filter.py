"""Which rows to show: those that hold some text, and are of some kind."""

import json
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mihari.render import display
from mihari.render.context_change import summary_of
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.context_changes import ContextChange
from mihari.session.state import Call, Ending, Row, Speech
from mihari.words import tr

Only = Literal["all", "errors", "repeats", "decisions"]


def folded(text: str) -> str:
    """Text without regard to case, or to full or half width."""
    return unicodedata.normalize("NFKC", text).casefold()


@dataclass(frozen=True)
class RowFilter:
    text: str = ""
    only: Only = "all"

    @property
    def is_open(self) -> bool:
        return not self.text and self.only == "all"

    def passes(self, row: Row) -> bool:
        if not _KINDS[self.only](row):
            return False
        return not self.text or self.is_in(whole_text(row))

    def is_in(self, text: str) -> bool:
        """Whether text holds the search, as it was typed or as JSON escapes it."""
        text = folded(text)
        return any(form in text for form in self.forms)

    @cached_property
    def forms(self) -> tuple[str, ...]:
        escaped = (json.dumps(self.text, ensure_ascii=plain)[1:-1] for plain in (False, True))
        return tuple(dict.fromkeys(map(folded, [self.text, *escaped])))


def whole_text(row: Row) -> str:
    """A row with nothing left out, to search or to copy."""
    match row:
        case Call():
            return f"{row.tool} {display.as_text(row.args)}\n{row.result}"
        case Speech() | r.Prompted() | r.Told() | r.Output() | r.Notice():
            return str(row.text)
        case AskedQuestion(answer=r.Answered(value=str(line))) if row.question.is_chat_turn:
            return f"{row.question.text}\n{line}"
        case AskedQuestion():
            return str(row.question.text)
        case r.Alarmed() | r.Halted():
            return str(row.why)
        case ContextChange():
            return summary_of(row)
        case r.Recovered():
            return tr("The agent recovered from the loop")
        case r.Paused():
            return tr("Paused") if row.on else tr("Resumed")
        case Ending(record=record):
            status, problem = display.status_word(record.status, record.reason), record.problem
            parts = (status, record.why, problem and problem.cause, problem and problem.advice)
            return record.answer or "\n".join(str(part) for part in parts if part)


def _is_error(row: Row) -> bool:
    match row:
        case Call():
            return row.outcome in ("error", "unknown") or row.reads_as_failure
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
        return bool(row.asked_questions) or row.outcome in ("denied", "blocked")
    return isinstance(row, AskedQuestion | r.Alarmed | r.Halted)


_KINDS = {
    "all": lambda row: True,
    "errors": _is_error,
    "repeats": _is_repeat,
    "decisions": _is_decision,
}
