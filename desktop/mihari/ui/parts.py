"""Small pieces that every screen is built from."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QPushButton, QVBoxLayout, QWidget

from mihari.ui.icons import icon

STRETCH = None
Item = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or `STRETCH`."""
Margins = tuple[int, int, int, int]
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
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def icon_button(sign: str, name: str, on_click: Callable[[], object] | None = None) -> QPushButton:
    made = button("", on_click, kind="flat", sign=sign)
    made.setAccessibleName(name)
    made.setToolTip(name)
    return made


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
