"""Text from an agent, wrapped anywhere and as tall as it needs, with its hidden parts marked."""

import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QTextOption
from PySide6.QtWidgets import QSizePolicy, QTextEdit

from mihari.ui.dialogs import colouring
from mihari.ui.widgets import theme


class TextBlock(QTextEdit):
    """A label can't break a long word, and would cut it off unseen."""

    def __init__(
        self, text: str, font: QFont | None = None, *, color: str = "text", syntax: str = ""
    ) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self._color, self._syntax = color, syntax
        self.setProperty("kind", "bare")
        self.setFont(font or theme.font())
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        option.setTabStopDistance(self.fontMetrics().horizontalAdvance(" ") * 4)
        self.document().setDefaultTextOption(option)
        self.document().setDocumentMargin(0)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.show_text(text)
        theme.changed.connect(self._paint)

    def show_text(self, text: str) -> None:
        self._text = text
        self._heights: dict[int, int] = {}
        self._paint()
        self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        if width not in self._heights:
            trial = self.document().clone()
            trial.setDocumentMargin(0)
            trial.setTextWidth(width)
            self._heights[width] = math.ceil(trial.size().height())
        return self._heights[width]

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(80, self.fontMetrics().height())

    def _paint(self) -> None:
        self.clear()
        colouring.write(self.document(), self._text, self._syntax, self._color)
