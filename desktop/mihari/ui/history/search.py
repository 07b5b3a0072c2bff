"""Search and filters, above the list of sessions."""

from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QComboBox, QWidget

from mihari.history.search import Query
from mihari.render import display
from mihari.session.records import Status
from mihari.ui.history.finder import Finder
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.controls import column, icon_button, row
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import tr


class SearchBar(QWidget):
    def __init__(self, watcher: SessionWatcher) -> None:
        super().__init__()
        self._watcher = watcher
        self.finder = Finder(watcher, self)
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
        self.text.textChanged.connect(self._ask)
        self.filters.toggled.connect(self._show_filters)
        self.finder.changed.connect(self._count)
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
        box.currentIndexChanged.connect(self._ask)
        box.hide()
        return box

    def _show_filters(self, shown: bool) -> None:
        """A filter that can't be seen would hide sessions for no visible reason."""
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

    def _ask(self) -> None:
        status = self.status.currentData()
        statuses = (status,) if status else ()
        self.finder.ask(Query(self.text.text(), statuses, name=self.agent.currentData()))

    def _count(self) -> None:
        finder = self.finder
        self.count.setVisible(not finder.query.is_open)
        if finder.is_busy:
            self.count.setText(tr("Searching…"))
        elif finder.found:
            self.count.setText(tr("{count} found", count=len(finder.found)))
        else:
            self.count.setText(tr("No session matches."))
