"""Renders Markdown without loading anything: no HTML, no images, and no live links."""

import re
from collections.abc import Iterator
from itertools import product

from PySide6.QtCore import QUrl
from PySide6.QtGui import (
    QFont,
    QImage,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextListFormat,
    QTextOption,
    QTextTable,
)

from mihari.render import display
from mihari.ui.widgets import theme
from mihari.words import tr

_Feature = QTextDocument.MarkdownFeature
_Style = QTextListFormat.Style
_BULLETS = (_Style.ListDisc, _Style.ListCircle, _Style.ListSquare)
_Marker = QTextBlockFormat.MarkerType
_MARKERS = {_Marker.Checked: "[x] ", _Marker.Unchecked: "[ ] "}
"""Check boxes as text, since the tick that Qt draws can go missing."""
_MOST_CELLS = 800
"""Qt takes seconds over a table of thousands of cells, so a larger one stays plain text."""
_MAX_WEIGHT = 20_000
_WEIGHTS = {"\n": 40, "|": 50, "*": 12, "_": 12, "`": 12, "~": 12, "[": 24}
"""What a line, a cell or a change of style costs Qt, beside 1 for a plain character."""
_STEP = 200
_FENCE = re.compile(r"^[ \t]*(`{3,}+(?!.*`)|~{3,})(.*)", re.MULTILINE)
_TABLE_HEAD = re.compile(r"^.+\n(?=.*\|)[ |:]*-[ |:-]*\n", re.MULTILINE)


class SealedDocument(QTextDocument):
    """Reads no file and no address, whatever its text names."""

    def __init__(self) -> None:
        super().__init__()
        self.setUndoRedoEnabled(False)
        self.setDocumentMargin(0)
        self.setIndentWidth(20)
        wrapping = QTextOption()
        wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setDefaultTextOption(wrapping)

    def loadResource(self, type: int, name: QUrl | str) -> QImage:
        # Given None, Qt would go on to look for the file itself.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank


def readable(text: str) -> str:
    return display.visible(text.replace("\r\n", "\n"))


def render(text: str) -> SealedDocument:
    document = SealedDocument()
    if text.count("|") > _MOST_CELLS:
        document.setPlainText(readable(text))
        return document
    document.setMarkdown(readable(text), _Feature.MarkdownDialectGitHub | _Feature.MarkdownNoHTML)
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    for block in reversed(list(_blocks(document))):
        _tidy_block(block)
    for frame in document.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            _tidy_table(frame)
    cursor.endEditBlock()
    return document


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def _tidy_block(block: QTextBlock) -> None:
    cursor, shape = QTextCursor(block), block.blockFormat()
    is_code = shape.hasProperty(QTextFormat.Property.BlockCodeLanguage)
    if is_code:
        shape.setNonBreakableLines(False)
        shape.setBackground(theme.colors().named("window"))
    elif block.textList():
        shape.setTopMargin(1)
        shape.setBottomMargin(1)
        if block.textList().format().style() in _BULLETS:
            wide = QTextCharFormat()  # Qt leaves one space of this font after the bullet.
            wide.setFontStretch(200)
            cursor.mergeBlockCharFormat(wide)
    marker = block.textList() and _MARKERS.get(shape.marker())
    shape.setMarker(_Marker.NoMarker)
    cursor.setBlockFormat(shape)
    # From the end, so that a replacement doesn't move what is still to come.
    for span in reversed(block.textFormats()):
        cursor.setPosition(block.position() + span.start)
        cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
        _tidy_span(cursor, QTextCharFormat(span.format), shape.headingLevel(), is_code)
    if marker:
        cursor.setPosition(block.position())
        cursor.insertText(marker, _muted_format())


def _tidy_span(selected: QTextCursor, style: QTextCharFormat, heading: int, is_code: bool) -> None:
    if style.isImageFormat():
        selected.insertText(tr("[image not loaded]"), _muted_format())
    elif style.isAnchor():
        words, address = selected.selectedText(), display.one_line(style.anchorHref())
        selected.insertText(words, QTextCharFormat())
        if not address.endswith(words):
            selected.insertText(f" ({address})", _muted_format())
    elif heading:
        style.setProperty(QTextFormat.Property.FontSizeAdjustment, 1 if heading < 3 else 0)
        selected.setCharFormat(style)
    elif style.fontFixedPitch() or is_code:
        style.setFont(theme.mono_font())
        if not is_code:
            style.setBackground(theme.colors().named("border"))
        selected.setCharFormat(style)


def _muted_format() -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(theme.colors().named("muted"))
    return style


def _fix_first_cell(table: QTextTable) -> None:
    """Undo what Qt does after a list that ends in code: an empty line, and no bold."""
    cursor, last = table.cellAt(0, 0).firstCursorPosition(), table.cellAt(0, 0).lastCursorPosition()
    if cursor.block() != last.block():
        cursor.deleteChar()
        cursor.setPosition(last.position(), QTextCursor.MoveMode.KeepAnchor)
        bold = QTextCharFormat()
        bold.setFontWeight(QFont.Weight.Bold)
        cursor.mergeCharFormat(bold)


def _tidy_table(table: QTextTable) -> None:
    _fix_first_cell(table)
    shape = table.format()
    shape.setBorderCollapse(True)
    shape.setBorder(0)
    shape.setCellPadding(4)
    shape.setTopMargin(6)
    shape.setBottomMargin(6)
    table.setFormat(shape)
    for place in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(*place)
        ruled = cell.format().toTableCellFormat()
        ruled.setRightPadding(14)
        ruled.setBottomBorder(1)
        ruled.setBottomBorderStyle(shape.BorderStyle.BorderStyle_Solid)
        ruled.setBottomBorderBrush(theme.colors().named("border"))
        cell.setFormat(ruled)


class MarkdownParts:
    """Splits long Markdown into parts that are quick to lay out and valid by themselves."""

    def __init__(self, text: str) -> None:
        self.text = text = text.replace("\r\n", "\n")
        self._cuts, weight = [0], 0
        for at in range(0, len(text), _STEP):
            more = _weight(text[at : at + _STEP])
            if weight + more > _MAX_WEIGHT:
                self._cuts.append(_break_point(text, self._cuts[-1], at))
                weight = _weight(text[self._cuts[-1] : at])
            weight += more
        self._cuts.append(len(text))

    @property
    def starts(self) -> list[int]:
        return self._cuts[:-1]

    def __getitem__(self, number: int) -> str:
        """A part. If it begins inside a block of code or a table, that block's head is repeated."""
        start, end = self._cuts[number], self._cuts[number + 1]
        before = self.text[:start]
        return (_open_fence(before) or _table_head(before)) + self.text[start:end]


def _weight(text: str) -> int:
    return len(text) + sum(text.count(mark) * weight for mark, weight in _WEIGHTS.items())


def _break_point(text: str, start: int, end: int) -> int:
    """Where to cut: after the last paragraph, line or word in the range's second half."""
    for gap in ("\n\n", "\n", " "):
        if (found := text.rfind(gap, (start + end) // 2, end)) >= 0:
            return found + len(gap)
    return end


def _open_fence(text: str) -> str:
    opening = ""
    for fence, language in _FENCE.findall(text):
        if not opening:
            opening = fence
        elif fence.startswith(opening) and not language.strip():
            opening = ""
    return f"{opening[:_STEP]}\n" if opening else ""


def _table_head(text: str) -> str:
    head = _TABLE_HEAD.search(text.rpartition("\n\n")[2])
    return head[0] if head and _weight(head[0]) < _MAX_WEIGHT / 4 else ""
