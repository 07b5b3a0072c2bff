"""Lists the sessions in the sidebar, and keeps the person's place among them."""

from PySide6.QtCore import QObject, Qt, Signal

from mihari.session.summary import Summary
from mihari.ui.batch.watcher import BatchWatcher
from mihari.ui.shell.session_delegate import SessionDelegate
from mihari.ui.shell.session_list import SessionsModel
from mihari.ui.shell.sidebar import Sidebar
from mihari.ui.widgets.rows_view import Index


class Listing(QObject):
    chosen = Signal(str)
    """The person picked this session."""

    def __init__(self, sidebar: Sidebar, watcher: BatchWatcher) -> None:
        super().__init__(sidebar)
        self._sidebar, self._view = sidebar, sidebar.view
        self._selected: str | None = None
        self._scrolled = 0
        self.model = SessionsModel(watcher, sidebar.search.finder, self)
        self._view.setModel(self.model)
        self._view.setItemDelegate(SessionDelegate(self.model))
        self._view.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self._view.selectionModel().currentChanged.connect(self._picked)
        sidebar.search.text.submitted.connect(self._pick_first)
        self.model.modelAboutToBeReset.connect(self._remember_place)
        self.model.modelReset.connect(self._restore_place)

    def select(self, session_id: str | None) -> None:
        """Mark a session, now or as soon as it is listed."""
        self._selected = session_id
        at = self.model.row_of.get(session_id or "")
        if at is None:
            self._view.selectionModel().clear()
        else:
            self._view.setCurrentIndex(self.model.index(at))

    def neighbour(self, step: int) -> str | None:
        """The session that many places below the selected one, or the first."""
        ids = list(self.model.row_of)
        if self._selected not in self.model.row_of:
            return next(iter(ids), None)
        return ids[(ids.index(self._selected) + step) % len(ids)]

    def _picked(self, index: Index) -> None:
        if index.row() - 1 in self.model.heading_rows:
            self._view.scrollTo(self.model.index(index.row() - 1))
        entry = self.model.entries[index.row()] if index.isValid() else None
        if isinstance(entry, Summary) and entry.id != self._selected:
            self._selected = entry.id
            self.chosen.emit(entry.id)

    def _pick_first(self) -> None:
        if self.model.row_of:
            self._view.setCurrentIndex(self.model.index(min(self.model.row_of.values())))
            self._view.setFocus()

    def _remember_place(self) -> None:
        self._scrolled = self._view.verticalScrollBar().value()
        for at in self.model.heading_rows:
            self._view.setRowHeight(at, self._view.verticalHeader().defaultSectionSize())

    def _restore_place(self) -> None:
        for at in self.model.heading_rows:
            self._view.setRowHeight(at, self._view.fontMetrics().height() + 16)
        is_searching = not self._sidebar.search.finder.query.is_open
        self._sidebar.empty.setVisible(not self.model.entries and not is_searching)
        self.select(self._selected)
        self._view.verticalScrollBar().setValue(self._scrolled)
        if (top := self._view.rowAt(0)) in self.model.heading_rows:  # Never half a heading.
            self._view.scrollTo(self.model.index(top))
