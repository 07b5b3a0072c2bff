"""Which changes are worth a notification, and in what words."""

from collections.abc import Iterable
from dataclasses import dataclass

from mihari.render import display
from mihari.session.summary import Summary
from mihari.ui.batch.watcher import BatchEntry
from mihari.words import tr

_WORTH_TELLING = ("waiting", "halted", "failed", "done")


@dataclass(frozen=True)
class News:
    id: str
    title: str
    body: str
    """Whole, since a key that was cut in half would not be masked."""


class Reporter:
    """Remembers how each row of the list stood, so that a change is told once."""

    def __init__(self, known: Iterable[Summary]) -> None:
        self._before = {each.id: _standing(each) for each in known}

    def news_of(self, row: Summary) -> News | None:
        status, asks = self._before.get(row.id, ("running", False))
        self._before[row.id] = _standing(row)
        name = display.one_line(row.title or row.name, 60)
        is_turn = row.status != status and row.status in _WORTH_TELLING
        if is_turn and row.status != "waiting":
            word = display.status_word(row.status, row.reason)
            return News(row.id, tr("{name}: {status}", name=name, status=word), _body(row))
        if is_turn or (row.questions and not asks):  # A batch runs on while some of its tasks wait.
            return News(row.id, tr("{name} needs you", name=name), _body(row))
        return None


def _standing(row: Summary) -> tuple[str, bool]:
    return row.status, bool(row.questions)


def _body(row: Summary) -> str:
    if isinstance(row, BatchEntry):
        return row.prompt
    if row.questions:
        return str(row.questions[0].text)
    cause = row.problem.cause if row.problem else None
    return str(cause or row.why or row.answer or "")
