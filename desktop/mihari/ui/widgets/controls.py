"""Small pieces that every screen is built from."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from mihari.ui.widgets.icons import draw, icon

STRETCH = None
Item = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or `STRETCH`."""
Margins = tuple[int, int, int, int]
Keys = str | QKeySequence.StandardKey
_Box = TypeVar("_Box", bound=QBoxLayout)

_ICON_COLORS = {"primary": "on_accent", "danger": "danger", "flat": "muted"}


def button(
    text: str, on_click: Callable[[], object] | None = None, *, kind: str = "", sign: str = ""
) -> QPushButton:
    """`sign` names an icon. The button is never a dialog's default, unless it is made so."""
    made = QPushButton(text)
    made.setProperty("kind", kind)
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if sign:
        made.setIcon(icon(sign, _ICON_COLORS.get(kind)))
        made.setIconSize(QSize(22 if text else 16, 16))  # Qt leaves no gap before the text.
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def icon_button(sign: str, name: str, on_click: Callable[[], object] | None = None) -> QPushButton:
    made = button("", on_click, kind="flat", sign=sign)
    made.setAccessibleName(name)
    made.setToolTip(name)
    return made


def action(parent: QObject, text: str, do: Callable[[], object], keys: Keys = "") -> QAction:
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    made.triggered.connect(lambda: do())
    return made


def action_button(source: QAction, *, kind: str = "", sign: str = "") -> QPushButton:
    """A button that is there only while its action can be done."""
    made = button(source.text(), source.trigger, kind=kind, sign=sign)
    made.setToolTip(source.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
    made.setHidden(not source.isEnabled())
    source.enabledChanged.connect(made.setVisible)
    return made


class Sign(QWidget):
    """An icon by itself, beside words that say the same."""

    def __init__(self, size: int, name: str = "info", color: str = "muted") -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._look = (name, color)

    def set(self, name: str, color: str) -> None:
        if self._look != (name, color):
            self._look = (name, color)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw(painter, self.rect(), *self._look)


def rule() -> QFrame:
    line = QFrame()
    line.setProperty("kind", "rule")
    return line


def keep_on_screen(window: QWidget) -> None:
    """Lift a window that has grown past the bottom of the screen."""
    room = window.screen().availableGeometry()
    if window.isVisible() and (over := window.frameGeometry().bottom() - room.bottom()) > 0:
        window.move(window.x(), max(room.top(), window.y() - over))


def tab_through(layout: QLayout) -> None:
    """Have Tab visit a layout's widgets in the order that they are laid out."""
    for before, after in pairwise(_tab_stops(layout)):
        QWidget.setTabOrder(before, after)


def _tab_stops(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        widget = item.widget()
        if isinstance(widget, QScrollArea) and not widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            widget = widget.widget()
        if inner := widget.layout() if widget else item.layout():
            yield from _tab_stops(inner)
        elif isinstance(widget, QSplitter):
            yield from filter(None, map(widget.widget, range(widget.count())))
        elif widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield widget


def row(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margins)


def _fill(box: _Box, items: tuple[Item, ...], spacing: int, margins: Margins) -> _Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    for item in items:
        match item:
            case QWidget():
                box.addWidget(item)
            case QLayout():
                box.addLayout(item)
            case int():
                box.addSpacing(item)
            case _:
                box.addStretch(1)
    return box
