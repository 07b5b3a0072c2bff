"""Find within a session, and show only some kinds of row."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from mihari.render.row_filter import Only, RowFilter
from mihari.ui.widgets.controls import button, icon_button
from mihari.ui.widgets.layout import row
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import tr


class FindBar(QWidget):
    changed = Signal()
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text = LineEdit(placeholder=tr("Find in this session"))
        self.text.setAccessibleName(tr("Find in this session"))
        self.text.textChanged.connect(self.changed)
        self.count = Label(tone="muted")
        self.kinds: dict[Only, QPushButton] = {
            "all": button(tr("All"), kind="flat"),
            "errors": button(tr("Errors"), kind="flat"),
            "repeats": button(tr("Repeats"), kind="flat"),
            "decisions": button(tr("Decisions"), kind="flat"),
        }
        group = QButtonGroup(self)
        for each in self.kinds.values():
            each.setCheckable(True)
            group.addButton(each)
        self.kinds["all"].setChecked(True)
        group.buttonClicked.connect(self.changed)
        close = icon_button("close", tr("Show every row"), self.dismiss)
        kinds = row(*self.kinds.values(), spacing=2)
        self.setLayout(row(self.text, self.count, kinds, close, margins=(20, 0, 14, 8)))
        escape = QShortcut(Qt.Key.Key_Escape, self)
        escape.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        escape.activated.connect(self.dismiss)
        self.hide()

    def row_filter(self) -> RowFilter:
        only = next(name for name, each in self.kinds.items() if each.isChecked())
        return RowFilter(self.text.text().strip(), only)

    def open(self) -> None:
        self.show()
        self.text.setFocus()
        self.text.selectAll()

    def dismiss(self) -> None:
        if not self.isHidden():
            self.hide()
            self.kinds["all"].click()
            self.text.clear()
            self.closed.emit()
