"""Shows an agent's text in full: wrapped anywhere, highlighted, and in pages if it is long."""

import functools
import itertools
import math
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from PySide6.QtCore import QRegularExpression, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QGuiApplication,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextOption,
)
from PySide6.QtWidgets import QSizePolicy, QTextEdit, QWidget

from mihari.render.display import SHOWN_CHARACTER
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import column, row
from mihari.ui.widgets.text import Label
from mihari.words import tr

_PAGE_CHARACTERS = 8000
_PAGE_OF_LINES = re.compile(r"(?:.*\n?){,300}")


class _TextStyle(NamedTuple):
    color: str
    background: str = ""
    bold: bool = False


_HIDDEN = _TextStyle("warning", "warning_soft", bold=True)
_DIFF_STYLES = {
    "+": _TextStyle("ok", "ok_soft"),
    "-": _TextStyle("danger", "danger_soft"),
    " ": _TextStyle("text"),
}
_COMMAND_SEPARATORS = ("&&", "||", ";", "|", "&", "$(", "`", "(")


class TextBlock(QTextEdit):
    """Text as tall as it needs, with hidden characters marked. A label would clip a long word."""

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
        theme.changed.connect(self._render)

    def show_text(self, text: str) -> None:
        self._text = text
        self._heights: dict[int, int] = {}
        self._render()
        self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        if width not in self._heights:
            copy = self.document().clone()
            copy.setDocumentMargin(0)
            copy.setTextWidth(width)
            self._heights[width] = math.ceil(copy.size().height())
        return self._heights[width]

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(80, self.fontMetrics().height())

    def _render(self) -> None:
        self.clear()
        _write_colored(self.document(), self._text, self._syntax, self._color)


def page_ends(text: str) -> list[int]:
    """Where each page ends: at the end of a line, if one ends within the page."""
    ends = [_page_end(text, 0)]
    while ends[-1] < len(text):
        ends.append(_page_end(text, ends[-1]))
    return ends


def first_page(text: str) -> str:
    end = _page_end(text, 0)
    return text if end == len(text) else text[:end].removesuffix("\n")


def _page_end(text: str, start: int) -> int:
    lines = _PAGE_OF_LINES.match(text, start, start + _PAGE_CHARACTERS)
    assert lines
    if lines.end() == len(text):
        return len(text)
    return text.rfind("\n", *lines.span()) + 1 or lines.end()


def text_view(text: str, font: QFont | None = None, *, syntax: str = "") -> QWidget:
    ends = page_ends(text)
    if len(ends) == 1:
        return TextBlock(text, font, syntax=syntax)
    return PagedText(text, ends, TextBlock("", font, syntax=syntax))


class PagedText(QWidget):
    """Shows text that is too long to lay out at once, a page at a time."""

    def __init__(self, text: str, ends: list[int], block: TextBlock) -> None:
        super().__init__()
        self._text, self._edges, self._block = text, [0, *ends], block
        self._page_label = Label(tone="warning", kind="heading", wrap=True)
        self._more_label = Label(tone="warning", kind="heading", wrap=True)
        self._previous = button(tr("Previous"), lambda: self._turn_to(self._page - 1), kind="flat")
        self._next = button(tr("Next"), lambda: self._turn_to(self._page + 1), kind="flat")
        self._last = button(tr("Last"), lambda: self._turn_to(len(ends)), kind="flat")
        copy = button(
            tr("Copy all"), lambda: QGuiApplication.clipboard().setText(text), kind="flat"
        )
        bar = row(self._page_label, self._previous, self._next, self._last, copy, spacing=2)
        bar.setStretch(0, 1)
        self.setLayout(column(bar, block, self._more_label))
        self._turn_to(1)

    def _turn_to(self, page: int) -> None:
        self._page, pages = page, len(self._edges) - 1
        start, end = self._edges[page - 1 : page + 1]
        carried_over = "… " if start and self._text[start - 1] != "\n" else ""
        self._block.show_text(carried_over + self._text[start:end].removesuffix("\n"))
        self._page_label.setText(tr("Long text: page {page} of {pages}", page=page, pages=pages))
        self._more_label.setText(tr("Click Next, above, for the rest."))
        self._more_label.setVisible(page < pages)
        self._previous.setEnabled(page > 1)
        self._next.setEnabled(page < pages)
        self._last.setEnabled(page < pages)


def _write_colored(document: QTextDocument, text: str, syntax: str, color: str) -> None:
    """Write a command or a diff with highlighting, and other text in `color`."""
    cursor, colors = QTextCursor(document), theme.colors()
    cursor.beginEditBlock()
    if syntax == "diff":
        write_diff(cursor, text, document.defaultFont())
    elif syntax == "calls":  # Their results are indented.
        for line in text.splitlines(keepends=True):
            cursor.insertText(
                line, _format(_TextStyle("muted" if line[0] == " " else color), colors)
            )
    else:
        for run, style in (
            highlight_command(text) if syntax == "command" else [(text, _TextStyle(color))]
        ):
            cursor.insertText(run, _format(style, colors))
    hidden = QRegularExpression(SHOWN_CHARACTER.pattern)
    found = document.find(hidden, 0)
    while not found.isNull():
        found.setCharFormat(_format(_HIDDEN, colors))
        found = document.find(hidden, found)
    cursor.endEditBlock()


@functools.cache
def _format(style: _TextStyle, colors: theme.Colors) -> QTextCharFormat:
    made = QTextCharFormat()
    made.setForeground(colors.named(style.color))
    if style.background:
        made.setBackground(colors.named(style.background))
    if style.bold:
        made.setFontWeight(QFont.Weight.Bold)
    return made


def write_diff(cursor: QTextCursor, text: str, font: QFont) -> None:
    colors = theme.colors()
    for number, line in enumerate(text.split("\n")):
        style = _DIFF_STYLES.get(line[:1], _TextStyle("muted"))
        block = QTextBlockFormat()
        if style.background:
            block.setBackground(colors.named(style.background))
        if number:
            cursor.insertBlock()
        cursor.setBlockFormat(block)
        characters = QTextCharFormat(_format(_TextStyle(style.color), colors))
        characters.setFont(font)
        cursor.insertText(line, characters)


@functools.lru_cache(maxsize=32)
def highlight_command(command: str) -> list[tuple[str, _TextStyle]]:
    """Split a command into styled runs. It is slow, so call it first on another thread."""
    groups = itertools.groupby(_tokens(command), key=itemgetter(1))
    return [("".join(text for text, _ in alike), style) for style, alike in groups]


def _tokens(command: str) -> Iterator[tuple[str, _TextStyle]]:
    """Highlight each program, and each operator that joins or redirects commands."""
    from pygments.lexers.shell import BashLexer
    from pygments.token import Keyword, Name, String

    starts = True
    tokens: Iterator[Any] = BashLexer().get_tokens_unprocessed(command)
    for _, kind, text in tokens:
        if kind in String and text != "`":
            yield text, _TextStyle("ok")
        elif text in _COMMAND_SEPARATORS or text.strip("0123456789").startswith((">", "<")):
            yield text, _TextStyle("danger", bold=True)
        elif kind in Keyword or kind in Name.Variable:
            yield text, _TextStyle("warning")
        else:
            yield text, _TextStyle("accent" if starts else "text", bold=starts)
        starts = text in _COMMAND_SEPARATORS or (text.isspace() and (starts or "\n" in text))
