"""A short row of buttons, of which one is chosen."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from mihari.ui.widgets.controls import button, row


class Segments(QWidget):
    chosen = Signal()

    def __init__(self, titles: dict[str, str], value: str = "") -> None:
        """`titles` are by value. The first is chosen, unless `value` names another."""
        super().__init__()
        self._values = list(titles)
        self._group = QButtonGroup(self)
        for number, title in enumerate(titles.values()):
            self._group.addButton(made := button(title), number)
            made.setCheckable(True)
        self.setLayout(row(*self._group.buttons(), spacing=4))
        self.choose(value or self._values[0])
        self._group.idClicked.connect(self.chosen)

    @property
    def value(self) -> str:
        return self._values[self._group.checkedId()]

    def choose(self, value: str) -> None:
        self._group.button(self._values.index(value)).setChecked(True)
