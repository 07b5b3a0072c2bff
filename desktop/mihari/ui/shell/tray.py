"""The tray icon, with a badge. Where the desktop has no tray, nothing is missed but this."""

from PySide6.QtCore import QObject, QRect, Qt
from PySide6.QtGui import QIcon, QPainter
from PySide6.QtWidgets import QSystemTrayIcon

from mihari.ui.widgets import theme
from mihari.words import tr

_SIDE = 64


class Tray(QSystemTrayIcon):
    def __init__(self, plain: QIcon, parent: QObject) -> None:
        super().__init__(plain, parent)
        self._plain = plain
        self.badge = 0
        self.setToolTip("Mihari")
        if self.isSystemTrayAvailable():
            self.show()

    def set_badge(self, count: int) -> None:
        if count != self.badge:
            self.badge = count
            self.setIcon(self._badged(count) if count else self._plain)
            self.setToolTip(tr("Mihari: {count} to look at", count=count) if count else "Mihari")

    def _badged(self, count: int) -> QIcon:
        pixmap = self._plain.pixmap(_SIDE, _SIDE)
        spot = QRect(_SIDE - 40, _SIDE - 40, 40, 40)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colors().named("danger"))
            painter.drawEllipse(spot)
            font = painter.font()
            font.setPixelSize(26)
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(theme.colors().named("surface"))
            painter.drawText(spot, Qt.AlignmentFlag.AlignCenter, str(count) if count < 10 else "9+")
        return QIcon(pixmap)
