"""Keeps a report of every batch up to date, from its journal and the watched sessions."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, Signal

from mihari.batch import report, wording
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.batch.report import Report
from mihari.session import lock
from mihari.session.summary import Summary
from mihari.ui.poller import Poller
from mihari.ui.watcher import FolderWatcher, SessionWatcher
from mihari.words import MihariError

_INTERVAL_MS = 150


class BatchEntry(Summary, frozen=True):
    """A batch as one row of the list. Its gauge counts tasks."""

    word: str = ""


class BatchWatcher(QObject):
    """Polls the batches that have a runner. The rest cost nothing until something changes."""

    changed = Signal(list)
    """The ids of batches that changed, came or went; and once loaded, of their sessions."""
    loaded = Signal()
    """Every session and every batch has been read once."""

    def __init__(self, sessions: SessionWatcher, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.sessions = sessions
        self.reports: dict[str, Report] = {}
        self.entries: dict[str, BatchEntry] = {}
        self._journals: dict[str, BatchJournal] = {}
        self._stale: set[str] = set()
        self._must_list = self._loading = False
        self._folders = FolderWatcher(self)
        self._folders.directoryChanged.connect(self.refresh)
        self._poller = Poller(self, self._poll, _INTERVAL_MS)
        sessions.changed.connect(self._on_sessions_changed)
        sessions.loaded.connect(self._open)
        if sessions.is_loaded:
            self._open()

    @property
    def running(self) -> list[Report]:
        return [each for each in self.reports.values() if each.has_runner]

    def listed(self) -> list[Summary]:
        """A row for each batch, and for each session that belongs to none."""
        sessions = self.sessions.summaries.values()
        return [*self.entries.values(), *(each for each in sessions if not self.holds(each))]

    def holds(self, session: Summary) -> bool:
        """Whether a session is listed as part of its batch, and has no row of its own."""
        return session.batch is not None and (self._loading or session.batch.id in self.entries)

    def close(self) -> None:
        self._poller.stop()
        self._folders.clear()

    def refresh(self) -> None:
        """List the whole folder again, soon."""
        self._must_list = True
        self._poller.poll_soon()

    def _open(self) -> None:
        self.close()
        self._journals.clear()
        self._loading = True
        self.refresh()

    def _on_sessions_changed(self, session_ids: list[str]) -> None:
        for id in session_ids:
            session = self.sessions.summaries.get(id)
            if session is None:  # It was deleted, so its batch is unknown.
                self._stale.update(self.reports)
            elif session.batch:
                self._stale.add(session.batch.id)
        if self._stale:
            self._poller.poll_later()

    def _poll(self) -> None:
        if not self.sessions.is_loaded:
            return
        if self._must_list:
            self._list()
        for each in self.running:
            if each.id in self._journals and (
                self._journals[each.id].poll() or not lock.is_held(each.folder)
            ):
                self._stale.add(each.id)
        rebuilt: list[str] = []
        self._poller.run_slice(self._rebuild_stale(rebuilt))
        if self.running:
            self._poller.poll_later()
        if rebuilt:
            self.changed.emit(rebuilt)
        if self._loading and not self._stale:
            self._loading = False
            self.changed.emit([id for id, each in self.sessions.summaries.items() if each.batch])
            self.loaded.emit()

    def _list(self) -> None:
        self._must_list = False
        store = self.sessions.store
        root = batch_store.root_of(store)
        self._folders.add(store.root, root, lock.locks_folder(root))
        ids = {folder.name for folder in batch_store.folders(store)}
        for id in self.reports.keys() - ids:
            self._journals.pop(id, None)
            self._stale.add(id)
        # A runner can come and go unseen, so any journal may have grown.
        self._stale.update(
            id for id in ids if id not in self._journals or self._journals[id].poll()
        )

    def _rebuild_stale(self, rebuilt: list[str]) -> Iterator[None]:
        while self._stale:
            rebuilt.append(self._stale.pop())
            self._rebuild(rebuilt[-1])
            yield

    def _rebuild(self, id: str) -> None:
        try:
            if id not in self._journals:
                self._journals[id] = BatchJournal(batch_store.root_of(self.sessions.store) / id)
            latest = report.build(self._journals[id], self._find)
        except MihariError:  # Its sessions are then listed one by one.
            for table in (self._journals, self.reports, self.entries):
                table.pop(id, None)
        else:
            self.reports[id], self.entries[id] = latest, _entry(latest)

    def _find(self, id: str) -> Summary | None:
        return self.sessions.summaries.get(id) or report.on_disk(self.sessions.store, id)


def _entry(batch: Report) -> BatchEntry:
    sessions = [task.session for task in batch.tasks if task.session]
    return BatchEntry(
        batch.id,
        batch.status,
        title=wording.title(batch),
        prompt=wording.counts_line(batch),
        word=wording.status_word(batch),
        iterations=batch.at_rest,
        limit=len(batch.tasks),
        questions=next((each.questions for each in sessions if each.questions), ()),
        created=batch.state.plan.at,
        updated=max([batch.state.began.at, *(each.updated for each in sessions)]),
        live=batch.status == "running",
    )
