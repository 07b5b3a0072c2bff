"""Buttons, actions and other small controls."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QFrame,
    QPushButton,
    QWidget,
)

from mihari.ui.widgets.icons import draw, themed_icon
from mihari.ui.widgets.layout import row

Keys = str | QKeySequence.StandardKey

_ICON_COLORS = {"primary": "on_accent", "danger": "danger", "flat": "muted"}


def button(
    text: str, on_click: Callable[[], object] | None = None, *, kind: str = "", icon: str = ""
) -> QPushButton:
    """A button with an optional icon, by name. It is never a dialog's default by itself."""
    made = QPushButton(text)
    made.setProperty("kind", kind)
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        made.setIcon(themed_icon(icon, _ICON_COLORS.get(kind)))
        made.setIconSize(QSize(22 if text else 16, 16))  # Qt leaves no gap before the text.
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def icon_button(icon: str, name: str, on_click: Callable[[], object] | None = None) -> QPushButton:
    made = button("", on_click, kind="flat", icon=icon)
    made.setAccessibleName(name)
    made.setToolTip(name)
    return made


def action(parent: QObject, text: str, do: Callable[[], object], keys: Keys = "") -> QAction:
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    made.triggered.connect(lambda: do())
    return made


def action_button(source: QAction, *, kind: str = "", icon: str = "") -> QPushButton:
    """A button that is shown only while its action is enabled."""
    made = button(source.text(), source.trigger, kind=kind, icon=icon)
    made.setToolTip(source.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
    made.setHidden(not source.isEnabled())
    source.enabledChanged.connect(made.setVisible)
    return made


class IconLabel(QWidget):
    """An icon by itself, as decoration beside words that say the same."""

    def __init__(self, size: int, name: str = "info", color: str = "muted") -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._icon = (name, color)

    def set(self, name: str, color: str) -> None:
        if self._icon != (name, color):
            self._icon = (name, color)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw(painter, self.rect(), *self._icon)


def separator() -> QFrame:
    line = QFrame()
    line.setProperty("kind", "rule")
    return line


class SegmentedButtons(QWidget):
    """A short row of buttons, of which one is chosen."""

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
