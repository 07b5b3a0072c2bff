"""Measures and draws one row of the timeline."""

import functools
import math

from PySide6.QtCore import QRect
from PySide6.QtGui import QAbstractTextDocumentLayout, QFontMetrics, QPainter, QPalette
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mihari.session.state import Call
from mihari.ui.session.row_summary import Line
from mihari.ui.session.timeline_model import TimelineModel
from mihari.ui.widgets import icons, looks, markdown, paint, theme
from mihari.ui.widgets.rows_view import Index

_MARGIN, _GUTTER, _SIGN, _INDENT, _PADDING = 20, 28, 24, 18, 5
_RIGHT_MARGIN = 6
_DEEPEST = 6
_NARROWEST = 80


class RowDelegate(QStyledItemDelegate):
    def __init__(self, model: TimelineModel) -> None:
        super().__init__(model)
        self._model = model
        self.linked: set[str] = set()
        """The ids of the calls that belong with the selected one."""

    def height_of(self, number: int, width: int) -> int:
        line = self._model.line_at(number)
        room = _text_rect(QRect(0, 0, width, 0), line)
        height = sum(math.ceil(text.size().height()) for text in _texts(line, room.width()))
        return height + (line_height() if _has_heading(line) else 0) + 2 * _inset(line)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line = self._model.line_at(index.row())
        self._paint_ground(painter, option, line, index.row())
        room = _text_rect(option.rect, line)
        first = QRect(room.left(), room.top(), room.width(), line_height())
        _paint_margin(painter, option.rect, first, line, numbered=self._is_numbered(index.row()))
        top = room.top()
        if _has_heading(line):
            _paint_heading(paint.Line(painter, first), line)
            top += first.height()
        context = QAbstractTextDocumentLayout.PaintContext()
        palette = QPalette()
        is_quiet = line.style in ("aside", "mono")
        palette.setColor(
            palette.ColorRole.Text, theme.colors().named("muted" if is_quiet else "text")
        )
        context.palette = palette
        for text in _texts(line, room.width()):
            painter.save()
            painter.translate(room.left(), top + 1)
            text.documentLayout().draw(painter, context)
            painter.restore()
            top += math.ceil(text.size().height())

    def _paint_ground(
        self, painter: QPainter, option: QStyleOptionViewItem, line: Line, number: int
    ) -> None:
        gap = 4 if line.tint else 0
        card = option.rect.adjusted(_MARGIN, gap, -_RIGHT_MARGIN, -gap)
        selected = option.state & QStyle.StateFlag.State_Selected
        row = self._model.row_at(number)
        if line.tint:
            paint.box(painter, card, looks.soft(line.tint), 8)
        elif selected:
            paint.box(painter, card, "accent_soft")
        if selected and (line.tint or option.state & QStyle.StateFlag.State_HasFocus):
            paint.outline(painter, card, "accent", 8 if line.tint else 6)
        if isinstance(row, Call) and row.id in self.linked:
            paint.box(painter, QRect(card.left() - 6, card.top(), 3, card.height()), "warning", 1)

    def _is_numbered(self, number: int) -> bool:
        """Only the first row of an iteration carries its number."""
        rows = [self._model.row_at(each) for each in (max(number - 1, 0), number)]
        return not number or len({getattr(row, "iteration", 0) for row in rows}) > 1


def line_height() -> int:
    return QFontMetrics(theme.font()).height() + 2


def plain_row_height() -> int:
    return line_height() + 2 * _PADDING


def _inset(line: Line) -> int:
    if line.tint:
        return _PADDING + 8
    return 2 if line.style == "mono" else _PADDING


def _has_heading(line: Line) -> bool:
    return bool(line.title or line.agent or not line.body)


def _text_rect(rect: QRect, line: Line) -> QRect:
    left = _MARGIN + _GUTTER + _INDENT * min(line.depth, _DEEPEST) + _SIGN
    return rect.adjusted(left, _inset(line), -_RIGHT_MARGIN - 10, 0)


def _paint_margin(
    painter: QPainter, rect: QRect, first: QRect, line: Line, *, numbered: bool
) -> None:
    left = rect.left() + _MARGIN
    if line.iteration and numbered:
        gutter = paint.Line(painter, QRect(0, first.top(), left + _GUTTER - 8, first.height()))
        gutter.right(str(line.iteration), theme.font(0.85))
    for level in range(min(line.depth, _DEEPEST)):
        guide = QRect(left + _GUTTER + _INDENT * level + 7, rect.top(), 1, rect.height())
        painter.fillRect(guide, theme.colors().named("border"))
    icons.draw(painter, QRect(first.left() - _SIGN, first.top(), 16, first.height()), *line.look)


def _paint_heading(room: paint.Line, line: Line) -> None:
    quiet = line.look.tone in ("ok", "muted")
    room.right(line.note, theme.font(0.88), "muted" if quiet else line.look.tone)
    room.badge(line.badge, "warning")
    room.badge(line.agent, "accent", at_left=True)
    room.left(line.title, theme.font(bold=True))
    room.left(line.code, theme.mono_font(), "muted")


def _texts(line: Line, width: int) -> list[markdown.SealedDocument]:
    parts = ((line.body, line.style), (line.footnote, "plain"))
    texts = [_document(text, style, theme.is_dark()) for text, style in parts if text]
    for text in texts:
        if text.textWidth() != max(width, _NARROWEST):  # Setting it lays all of it out again.
            text.setTextWidth(max(width, _NARROWEST))
    return texts


@functools.lru_cache(maxsize=128)
def _document(text: str, style: str, dark: bool) -> markdown.SealedDocument:
    if style == "markdown":
        return markdown.render(text)
    font = theme.mono_font() if style == "mono" else theme.font()
    font.setItalic(style == "aside")
    document = markdown.SealedDocument()
    document.setDefaultFont(font)
    document.setPlainText(markdown.readable(text))
    return document
