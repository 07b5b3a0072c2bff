"""Text from an agent, wrapped anywhere and as tall as it needs, with its hidden parts marked."""

import math
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QRegularExpression, QSize, Qt
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QSizePolicy, QTextEdit

from mihari.session.display import SHOWN_CHARACTER
from mihari.ui import theme

_DIFF_LOOKS = {"+": ("ok", "ok_soft"), "-": ("danger", "danger_soft"), " ": ("text", "")}
_WORD_STARTS_COMMAND = ("&&", "||", ";", "|", "&", "$(", "`", "(")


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
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        if self._syntax == "diff":
            _write_diff(cursor, self._text)
        elif self._syntax == "command":
            for text, look in _command_runs(self._text):
                cursor.insertText(text, look)
        else:
            cursor.insertText(self._text, _look(self._color))
        hidden = QRegularExpression(SHOWN_CHARACTER.pattern)
        found = self.document().find(hidden, 0)
        while not found.isNull():
            found.setCharFormat(_look("warning", "warning_soft", bold=True))
            found = self.document().find(hidden, found)
        cursor.endEditBlock()


def _look(color: str, background: str = "", *, bold: bool = False) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setForeground(theme.colors().named(color))
    if background:
        look.setBackground(theme.colors().named(background))
    if bold:
        look.setFontWeight(QFont.Weight.Bold)
    return look


def _write_diff(cursor: QTextCursor, text: str) -> None:
    for number, line in enumerate(text.split("\n")):
        color, background = _DIFF_LOOKS.get(line[:1], ("muted", ""))
        block = QTextBlockFormat()
        if background:
            block.setBackground(theme.colors().named(background))
        if number:
            cursor.insertBlock()
        cursor.setBlockFormat(block)
        cursor.insertText(line, _look(color))


def _command_runs(command: str) -> Iterator[tuple[str, QTextCharFormat]]:
    """Each program stands out, and so does each sign that joins or redirects commands."""
    from pygments.lexers.shell import BashLexer
    from pygments.token import Keyword, Name, String

    runs: list[Any] = list(BashLexer().get_tokens_unprocessed(command))
    starts = True
    for _, kind, text in runs:
        if kind in String and text != "`":
            yield text, _look("ok")
        elif text in _WORD_STARTS_COMMAND or text.strip("0123456789").startswith((">", "<")):
            yield text, _look("danger", bold=True)
        elif kind in Keyword or kind in Name.Variable:
            yield text, _look("warning")
        else:
            yield text, _look("accent" if starts else "text", bold=starts)
        starts = text in _WORD_STARTS_COMMAND or (text.isspace() and (starts or "\n" in text))
