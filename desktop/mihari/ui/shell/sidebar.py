"""The left side of the window: New Session, the search, and the list of sessions."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from mihari.session.summary import Summary
from mihari.ui.batch.watcher import BatchWatcher
from mihari.ui.history.search import SearchBar
from mihari.ui.shell.session_list import SessionDelegate, SessionsModel
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.rows_view import Index, RowsView
from mihari.ui.widgets.text import Label
from mihari.words import tr


def _row_height() -> int:
    return QFontMetrics(theme.font()).height() * 3 + 18


class Sidebar(QWidget):
    chosen = Signal(str)
    """The person picked the session or batch with this id."""

    def __init__(self, watcher: BatchWatcher) -> None:
        super().__init__()
        self._fit_width()
        theme.changed.connect(self._fit_width)
        self.new = button(tr("New Session"), kind="primary", icon="plus")
        self.search = SearchBar(watcher.sessions)
        self.view = RowsView(tr("Sessions"), _row_height())
        hint = tr("Sessions appear here, also those started in a terminal.")
        self.empty = Label(hint, tone="muted", wrap=True)
        self.empty.setContentsMargins(16, 12, 16, 0)
        self.empty.hide()
        self.demos = button(tr("Demos"), kind="flat", icon="play")
        self.stop_all = button(tr("Stop All"), kind="danger", icon="stop")
        self.stop_all.hide()
        self.setLayout(
            column(
                column(self.new, self.search, margins=(12, 12, 12, 4)),
                self.empty,
                self.view,
                row(self.demos, STRETCH, self.stop_all, margins=(8, 6, 12, 10)),
                spacing=0,
            )
        )
        self._selected: str | None = None
        self._scrolled = 0
        self.model = SessionsModel(watcher, self.search.finder, self)
        self.view.setModel(self.model)
        self.view.setItemDelegate(SessionDelegate(self.model))
        self.view.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.view.selectionModel().currentChanged.connect(self._picked)
        self.search.text.submitted.connect(self._pick_first)
        self.model.modelAboutToBeReset.connect(self._remember_place)
        self.model.modelReset.connect(self._restore_place)
        theme.changed.connect(self._follow_zoom)

    def select(self, session_id: str | None) -> None:
        """Select a session, now or as soon as it is listed."""
        self._selected = session_id
        at = self.model.row_of.get(session_id or "")
        if at is None:
            self.view.selectionModel().clear()
        else:
            self.view.setCurrentIndex(self.model.index(at))

    def neighbour(self, step: int) -> str | None:
        """The session that many places below the selected one, or the first."""
        ids = list(self.model.row_of)
        if self._selected not in self.model.row_of:
            return next(iter(ids), None)
        return ids[(ids.index(self._selected) + step) % len(ids)]

    def _follow_zoom(self) -> None:
        if self.view.verticalHeader().defaultSectionSize() != _row_height():
            self.view.verticalHeader().setDefaultSectionSize(_row_height())
            self.model.regroup()

    def _picked(self, index: Index) -> None:
        if index.row() - 1 in self.model.heading_rows:
            self.view.scrollTo(self.model.index(index.row() - 1))
        entry = self.model.entries[index.row()] if index.isValid() else None
        if isinstance(entry, Summary) and entry.id != self._selected:
            self._selected = entry.id
            self.chosen.emit(entry.id)

    def _pick_first(self) -> None:
        if self.model.row_of:
            self.view.setCurrentIndex(self.model.index(min(self.model.row_of.values())))
            self.view.setFocus()

    def _remember_place(self) -> None:
        self._scrolled = self.view.verticalScrollBar().value()
        for at in self.model.heading_rows:
            self.view.setRowHeight(at, self.view.verticalHeader().defaultSectionSize())

    def _restore_place(self) -> None:
        for at in self.model.heading_rows:
            self.view.setRowHeight(at, self.view.fontMetrics().height() + 16)
        is_searching = not self.search.finder.query.is_open
        self.empty.setVisible(not self.model.entries and not is_searching)
        self.select(self._selected)
        self.view.verticalScrollBar().setValue(self._scrolled)
        if (top := self.view.rowAt(0)) in self.model.heading_rows:  # Never half a heading.
            self.view.scrollTo(self.model.index(top))

    def _fit_width(self) -> None:
        self.setMinimumWidth(round(220 * theme.zoom()))
