"""A batch's budget, as the supervisor of one of its tasks sees it.

Every task looks before each model call, so the budget holds with or without a runner.
"""

from pathlib import Path

from mihari.session.records import Reason, Usage
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.supervisor.batch import records as b
from mihari.supervisor.batch import shelf
from mihari.supervisor.batch.logbook import Logbook
from mihari.words import Words


class Purse:
    """Does nothing for a session outside a batch, or one whose batch is gone."""

    def __init__(self, folder: Path, session: Session) -> None:
        task = session.header.batch if session.header else None
        batch = shelf.folder_of(Store(folder.parent), task)
        self._book = Logbook(batch) if batch else None

    def spent(self) -> tuple[Reason, Words] | None:
        if self._book is None:
            return None
        self._book.poll()
        return self._book.state.spent()

    @property
    def has_own_budget(self) -> bool:
        return self._book is not None and self._book.state.terms.has_own_budget

    def charge(self, usage: Usage, cost: float | None) -> None:
        if self._book and (tokens := usage.input + usage.output):
            self._book.append(b.Spent(tokens, cost, usage.estimated))
