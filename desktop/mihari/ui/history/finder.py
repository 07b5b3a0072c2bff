"""Runs a search a few milliseconds at a time, and keeps its result up to date."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer, Signal

from mihari.history.search import Index, Query
from mihari.session.summary import Summary
from mihari.ui.watcher import SessionWatcher

_SLICE_SECONDS = 0.008
_SHOW_EVERY_SECONDS = 0.25


class Finder(QObject):
    """Not a thread: one that decodes JSON would hold the GIL against every repaint."""

    changed = Signal()

    def __init__(self, watcher: SessionWatcher, parent: QObject) -> None:
        super().__init__(parent)
        self._watcher = watcher
        self._index = Index(watcher.store)
        self.query = Query()
        self.found: set[str] = set()
        self.is_busy = False
        """The first pass of this query is under way."""
        self._pending: set[str] = set()
        self._scan: Iterator[None] | None = None
        self._is_news = False
        self._shown_at = 0.0
        self._timer = QTimer(self, interval=1)
        self._timer.timeout.connect(self._work)
        watcher.changed.connect(self._look_at)

    def matches(self) -> list[Summary] | None:
        """None while nothing is being looked for."""
        if self.query.is_open:
            return None
        return list(filter(None, map(self._watcher.summaries.get, self.found)))

    def ask(self, query: Query) -> None:
        self.query, self.found, self._scan = query, set(), None
        self.is_busy = not query.is_open
        self._pending.clear()
        self._shown_at = time.monotonic()
        self._look_at(list(self._watcher.summaries))
        if query.is_open:
            self.changed.emit()

    def _look_at(self, ids: list[str]) -> None:
        if self._index.store is not self._watcher.store:
            self._index, self._scan = Index(self._watcher.store), None
        self._index.forget(id for id in ids if id not in self._watcher.summaries)
        if not self.query.is_open:
            self._pending.update(ids)
            self._timer.start()

    def _judge(self, ids: set[str]) -> Iterator[None]:
        known = self._watcher.summaries
        self._is_news |= bool(gone := self.found - known.keys())
        self.found -= gone
        sessions = [known[id] for id in ids if id in known]
        for session in sorted(sessions, key=lambda each: each.created, reverse=True):
            matches = False
            for step in self._index.scan([session], self.query):
                matches = step is not None
                yield
            if matches != (session.id in self.found):
                self.found ^= {session.id}
                self._is_news = True

    def _work(self) -> None:
        if self._scan is None:
            self._scan, self._pending = self._judge(self._pending), set()
        deadline = time.monotonic() + _SLICE_SECONDS
        for _ in self._scan:
            if time.monotonic() > deadline:
                if self.is_busy and deadline > self._shown_at + _SHOW_EVERY_SECONDS:
                    self._show()
                return
        was_busy, self.is_busy, self._scan = self.is_busy, False, None
        if not self._pending:
            self._timer.stop()
        if was_busy or self._is_news:
            self._show()

    def _show(self) -> None:
        self._is_news, self._shown_at = False, time.monotonic()
        self.changed.emit()
