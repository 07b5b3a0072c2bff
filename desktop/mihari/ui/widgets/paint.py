"""Drawing in the theme's colours, for the widgets that paint themselves."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPen

from mihari.ui.widgets import theme

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def gauge_tone(share: float) -> str:
    return "danger" if share >= 0.9 else "warning" if share >= 0.7 else "accent"


def fill_color(tone: str) -> str:
    """A tone's colour for bars and marks. The amber of text would look brown as a shape."""
    return "#e9a823" if tone == "warning" else tone


def background_color(tone: str) -> str:
    """The background that goes with a tone."""
    return "window" if tone == "muted" else f"{tone}_soft"


def box(painter: QPainter, rect: QRect | QRectF, color: str, radius: float = 6) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colors().named(color))
    painter.drawRoundedRect(rect, radius, radius)


def outline(painter: QPainter, rect: QRect | QRectF, color: str, radius: float = 6) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.colors().named(color), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)


def bar(painter: QPainter, rect: QRect, share: float, tone: str = "") -> None:
    """Draw a gauge's bar. With no `tone`, it turns amber and then red as it fills."""
    radius = rect.height() / 2
    box(painter, rect, "border", radius)
    if share > 0:
        filled = QRectF(rect)
        filled.setWidth(max(rect.height(), rect.width() * min(share, 1)))
        box(painter, filled, fill_color(tone or gauge_tone(share)), radius)


class Line:
    """Draws items on one line, from either end. What doesn't fit is elided."""

    def __init__(self, painter: QPainter, rect: QRect, gap: int = 8) -> None:
        self._painter = painter
        self._gap = gap
        self._room = QRect(rect)

    def take_left(self, width: int) -> QRect:
        taken = QRect(self._room.left(), self._room.top(), width, self._room.height())
        self._room.setLeft(taken.right() + 1 + self._gap)
        return taken

    def take_right(self, width: int) -> QRect:
        taken = QRect(self._room.right() + 1 - width, self._room.top(), width, self._room.height())
        self._room.setRight(taken.left() - 1 - self._gap)
        return taken

    def left(self, text: str, font: QFont, color: str = "text") -> None:
        if text := self._fitted(text, font):
            self._write(self.take_left(_width(text, font)), text, font, color)

    def right(self, text: str, font: QFont, color: str = "muted") -> None:
        if text := self._fitted(text, font):
            self._write(self.take_right(_width(text, font)), text, font, color)

    def badge(self, text: str, tone: str, *, at_left: bool = False) -> None:
        if not text:
            return
        font = theme.font(0.85, bold=True)
        text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, 140)
        rect = (self.take_left if at_left else self.take_right)(_width(text, font) + 12)
        spare = (rect.height() - QFontMetrics(font).height() - 2) // 2
        box(self._painter, rect.adjusted(0, spare, 0, -spare), background_color(tone), 5)
        self._write(rect.adjusted(6, 0, 0, 0), text, font, tone)

    def _fitted(self, text: str, font: QFont) -> str:
        if self._room.width() < 16:
            return ""
        return QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, self._room.width())

    def _write(self, rect: QRect, text: str, font: QFont, color: str) -> None:
        self._painter.setFont(font)
        self._painter.setPen(theme.colors().named(color))
        self._painter.drawText(rect, _LEFT | Qt.TextFlag.TextDontClip, text)


def _width(text: str, font: QFont) -> int:
    return QFontMetrics(font).horizontalAdvance(text)
