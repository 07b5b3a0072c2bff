"""The controls on the left side of the window. `Listing` fills their list."""

from PySide6.QtWidgets import QWidget

from mihari.ui.history.search import SearchBar
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.controls import STRETCH, button, column, row
from mihari.ui.widgets.rows_view import RowsView
from mihari.ui.widgets.text import Label
from mihari.words import tr


class Sidebar(QWidget):
    def __init__(self, watcher: SessionWatcher) -> None:
        super().__init__()
        self.setMinimumWidth(220)
        self.new = button(tr("New Session"), kind="primary", sign="plus")
        self.search = SearchBar(watcher)
        self.view = RowsView(tr("Sessions"), self.fontMetrics().height() * 3 + 18)
        hint = tr("Sessions appear here, also those started in a terminal.")
        self.empty = Label(hint, tone="muted", wrap=True)
        self.empty.setContentsMargins(16, 12, 16, 0)
        self.empty.hide()
        self.demos = button(tr("Demos"), kind="flat", sign="play")
        self.stop_all = button(tr("Stop All"), kind="danger", sign="stop")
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
