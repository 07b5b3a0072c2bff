"""The line icons of resources/icons/, in any colour, and which one stands for each state."""

import functools
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from mihari import places
from mihari.session import records as r
from mihari.ui.widgets import theme

_COLOR_IN_FILES = b"#7b8494"


class StateIcon(NamedTuple):
    name: str
    """An icon's name."""
    tone: str
    """A colour's name in the theme."""


STATUS: dict[r.Status, StateIcon] = {
    "running": StateIcon("running", "accent"),
    "waiting": StateIcon("question", "warning"),
    "paused": StateIcon("paused", "muted"),
    "done": StateIcon("done", "ok"),
    "stopped": StateIcon("stopped", "muted"),
    "halted": StateIcon("halted", "danger"),
    "failed": StateIcon("failed", "danger"),
}

OUTCOME: dict[r.Outcome, StateIcon] = {
    "pending": StateIcon("pending", "muted"),
    "ok": StateIcon("check", "ok"),
    "error": StateIcon("close", "danger"),
    "denied": StateIcon("shield", "warning"),
    "blocked": StateIcon("blocked", "warning"),
    "cancelled": StateIcon("cancelled", "muted"),
    "unknown": StateIcon("question", "danger"),
}


def app_icon() -> QIcon:
    return QIcon(str(places.resource("icons", "mihari.svg")))


def themed_icon(name: str, color: str | QColor | None = None) -> QIcon:
    """An icon by name. If `color` is one of the theme's, as in "danger", it follows the theme."""
    return QIcon(_Engine(name, color.name() if isinstance(color, QColor) else color or "text"))


def draw(painter: QPainter, rect: QRect, name: str, color: str = "text") -> None:
    side = min(rect.width(), rect.height())
    pixels = round(side * painter.device().devicePixelRatioF())
    square = QRect(0, 0, side, side)
    square.moveCenter(rect.center())
    painter.drawPixmap(square, _render(name, theme.colors().named(color).name(), pixels))


@functools.lru_cache(maxsize=512)
def _render(name: str, color: str, pixels: int) -> QPixmap:
    source = places.resource("icons", f"{name}.svg").read_bytes()
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(source.replace(_COLOR_IN_FILES, color.encode())).render(painter)
    return pixmap


class _Engine(QIconEngine):
    def __init__(self, name: str, color: str) -> None:
        super().__init__()
        self._name, self._color = name, color

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._color)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        draw(painter, rect, self._name, "muted" if mode == QIcon.Mode.Disabled else self._color)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap
