"""Search and filters, above the list of sessions."""

import time
from collections.abc import Iterator
from typing import get_args

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QComboBox, QWidget

from mihari.history.search import Index, Query
from mihari.render import display
from mihari.session.records import Status
from mihari.session.summary import Summary
from mihari.ui.poller import Poller
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.controls import icon_button
from mihari.ui.widgets.layout import column, row
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import tr

_PUBLISH_EVERY_SECONDS = 0.25


class SearchBar(QWidget):
    def __init__(self, watcher: SessionWatcher) -> None:
        super().__init__()
        self._watcher = watcher
        self.finder = SessionFinder(watcher, self)
        self.text = LineEdit(placeholder=tr("Search sessions"))
        self.text.setAccessibleName(tr("Search sessions"))
        self.filters = icon_button("sliders", tr("Filter by status and agent"))
        self.filters.setCheckable(True)
        self.status = self._choice(tr("Any status"), tr("Status"))
        for status in get_args(Status):
            self.status.addItem(display.status_word(status), status)
        self.agent = self._choice(tr("Any agent"), tr("Agent"))
        self.count = Label(tone="muted", wrap=True)
        self.count.setContentsMargins(4, 2, 0, 0)
        self.count.hide()
        top = row(self.text, self.filters, spacing=4)
        self.setLayout(column(top, self.status, self.agent, self.count, spacing=4))
        self.text.textChanged.connect(self._update_query)
        self.filters.toggled.connect(self._show_filters)
        self.finder.changed.connect(self._show_count)
        watcher.changed.connect(self._list_agents)
        escape = QShortcut(Qt.Key.Key_Escape, self)
        escape.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        escape.activated.connect(self.clear)
        down = QShortcut(Qt.Key.Key_Down, self.text)
        down.setContext(Qt.ShortcutContext.WidgetShortcut)
        down.activated.connect(self.text.submitted)

    def open(self) -> None:
        self.text.setFocus()
        self.text.selectAll()

    def clear(self) -> None:
        self.text.clear()
        self.filters.setChecked(False)

    def _choice(self, anything: str, name: str) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(name)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.addItem(anything, "")
        box.currentIndexChanged.connect(self._update_query)
        box.hide()
        return box

    def _show_filters(self, shown: bool) -> None:
        """Show or hide the filters, and reset them, so that a hidden one hides no session."""
        for box in (self.status, self.agent):
            box.setCurrentIndex(0)
            box.setVisible(shown)
        while self.agent.count() > 1:
            self.agent.removeItem(1)
        self._list_agents(list(self._watcher.summaries))

    def _list_agents(self, ids: list[str]) -> None:
        if self.filters.isChecked():
            sessions = filter(None, map(self._watcher.summaries.get, ids))
            for name in sorted({each.name for each in sessions if each.agent}, key=str.casefold):
                if self.agent.findData(name) < 0:
                    self.agent.addItem(display.one_line(name, 60), name)

    def _update_query(self) -> None:
        status = self.status.currentData()
        statuses = (status,) if status else ()
        self.finder.set_query(Query(self.text.text(), statuses, name=self.agent.currentData()))

    def _show_count(self) -> None:
        finder = self.finder
        self.count.setVisible(not finder.query.is_open)
        if finder.is_busy:
            self.count.setText(tr("Searching…"))
        elif finder.found:
            self.count.setText(tr("{count} found", count=len(finder.found)))
        else:
            self.count.setText(tr("No session matches."))


class SessionFinder(QObject):
    """Runs a query over the watched sessions, and keeps its result up to date."""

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
        self._has_changed = False
        self._published_at = 0.0
        self._poller = Poller(self, self._poll)
        watcher.changed.connect(self._on_sessions_changed)

    def matches(self) -> list[Summary] | None:
        """The sessions found so far; None if there is no query."""
        if self.query.is_open:
            return None
        return list(filter(None, map(self._watcher.summaries.get, self.found)))

    def set_query(self, query: Query) -> None:
        self.query, self.found, self._scan = query, set(), None
        self.is_busy = not query.is_open
        self._pending.clear()
        self._published_at = time.monotonic()
        self._on_sessions_changed(list(self._watcher.summaries))
        if query.is_open:
            self.changed.emit()

    def _on_sessions_changed(self, ids: list[str]) -> None:
        if self._index.store is not self._watcher.store:
            self._index, self._scan = Index(self._watcher.store), None
        self._index.forget(id for id in ids if id not in self._watcher.summaries)
        if not self.query.is_open:
            self._pending.update(ids)
            self._poller.poll_later()

    def _match(self, ids: set[str]) -> Iterator[None]:
        known = self._watcher.summaries
        self._has_changed |= bool(gone := self.found - known.keys())
        self.found -= gone
        sessions = [known[id] for id in ids if id in known]
        for session in sorted(sessions, key=lambda each: each.created, reverse=True):
            matches = False
            for step in self._index.scan([session], self.query):
                matches = step is not None
                yield
            if matches != (session.id in self.found):
                self.found ^= {session.id}
                self._has_changed = True

    def _poll(self) -> None:
        if self._scan is None:
            self._scan, self._pending = self._match(self._pending), set()
        if not self._poller.run_slice(self._scan):
            if self.is_busy and time.monotonic() > self._published_at + _PUBLISH_EVERY_SECONDS:
                self._publish()
            return
        was_busy, self.is_busy, self._scan = self.is_busy, False, None
        if self._pending:
            self._poller.poll_later()
        if was_busy or self._has_changed:
            self._publish()

    def _publish(self) -> None:
        self._has_changed, self._published_at = False, time.monotonic()
        self.changed.emit()
