"""The part of a form that gives way on a small screen."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import QFrame, QLayout, QScrollArea, QWidget

_TITLE_BAR = 40


class ScrollingFields(QScrollArea):
    """As tall as its fields, unless that would push `foot` off the screen."""

    def __init__(self, fields: QLayout, foot: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self._fields, self._foot = fields, foot
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page = QWidget()
        page.setLayout(fields)
        self.setWidget(page)

    def sizeHint(self) -> QSize:
        width = self._fields.sizeHint().width()
        needed = _height_of(self._fields, width)
        room = self.screen().availableSize().height() - _TITLE_BAR - _height_of(self._foot, width)
        if needed <= room:
            return QSize(width, needed)
        return QSize(width + self.verticalScrollBar().sizeHint().width(), room)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # Rows come and go, and messages wrap.
            self.updateGeometry()
        return super().eventFilter(watched, event)


def _height_of(layout: QLayout, width: int) -> int:
    wraps = layout.hasHeightForWidth()
    return layout.heightForWidth(width) if wraps else layout.sizeHint().height()
