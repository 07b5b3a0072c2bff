"""Markdown that loads nothing: no HTML, no images, and links that lead nowhere."""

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
"""As text: the tick that Qt draws in a task's box can go missing."""
_MOST_CELLS = 800
"""Qt takes seconds over a table of thousands of cells, so such a one stays as it was written."""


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
        cursor.insertText(marker, _aside())


def _tidy_span(selected: QTextCursor, style: QTextCharFormat, heading: int, is_code: bool) -> None:
    if style.isImageFormat():
        selected.insertText(tr("[image not loaded]"), _aside())
    elif style.isAnchor():
        words, address = selected.selectedText(), display.one_line(style.anchorHref())
        selected.insertText(words, QTextCharFormat())
        if not address.endswith(words):
            selected.insertText(f" ({address})", _aside())
    elif heading:
        style.setProperty(QTextFormat.Property.FontSizeAdjustment, 1 if heading < 3 else 0)
        selected.setCharFormat(style)
    elif style.fontFixedPitch() or is_code:
        style.setFont(theme.mono_font())
        if not is_code:
            style.setBackground(theme.colors().named("border"))
        selected.setCharFormat(style)


def _aside() -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(theme.colors().named("muted"))
    return style


def _mend_first_cell(table: QTextTable) -> None:
    """After a list that ends in code, Qt puts an empty line in it, and forgets that it heads."""
    cursor, last = table.cellAt(0, 0).firstCursorPosition(), table.cellAt(0, 0).lastCursorPosition()
    if cursor.block() != last.block():
        cursor.deleteChar()
        cursor.setPosition(last.position(), QTextCursor.MoveMode.KeepAnchor)
        bold = QTextCharFormat()
        bold.setFontWeight(QFont.Weight.Bold)
        cursor.mergeCharFormat(bold)


def _tidy_table(table: QTextTable) -> None:
    _mend_first_cell(table)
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
