"""Rows and columns, the order of Tab, and keeping a window on the screen."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
Item = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or `STRETCH`."""
Margins = tuple[int, int, int, int]
_Box = TypeVar("_Box", bound=QBoxLayout)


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
            for each in filter(None, map(widget.widget, range(widget.count()))):
                yield from _tab_stops(inside) if (inside := each.layout()) else [each]
        elif widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield widget
