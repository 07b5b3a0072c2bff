"""A batch's budget, as the supervisor of one of its tasks sees it.

Every task looks before each model call, so the budget holds with or without a runner.
"""

from pathlib import Path

from mihari.batch import records as b
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.session.records import Reason, Usage
from mihari.session.store import Store
from mihari.session.writer import Writer
from mihari.words import Words


class BatchBudget:
    def __init__(self, batch: Path) -> None:
        self._journal = BatchJournal(batch)

    @property
    def is_set_by_user(self) -> bool:
        return self._journal.state.terms.has_own_budget

    def spent(self) -> tuple[Reason, Words] | None:
        self._journal.poll()
        return self._journal.state.spent()

    def charge(self, usage: Usage, cost: float | None) -> None:
        if tokens := usage.input + usage.output:
            self._journal.append(b.Spent(tokens, cost, usage.estimated))


def budget_of(writer: Writer) -> BatchBudget | None:
    """The budget of a session's batch. None outside a batch, or if the batch is gone."""
    header = writer.session.header
    batch = batch_store.folder_of(Store(writer.folder.parent), header.batch if header else None)
    return BatchBudget(batch) if batch else None
