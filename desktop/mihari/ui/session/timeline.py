"""The timeline of a session: the model of its rows, their view, and how each is drawn."""

import bisect
import functools
import math
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QAbstractListModel, QObject, QRect, Qt, Signal
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFontMetrics,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPalette,
    QResizeEvent,
)
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mihari.render.row_filter import RowFilter, whole_text
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Row, Session, Speech
from mihari.ui.poller import Poller
from mihari.ui.session.row_summary import RowSummary, summarize_row
from mihari.ui.widgets import icons, markdown, paint, theme
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.rows_view import NO_PARENT, Index, RowsView
from mihari.ui.widgets.text import Label
from mihari.words import tr

_ARROWS = (Qt.Key.Key_Up, Qt.Key.Key_Down)
_MARGIN, _GUTTER, _ICON, _INDENT, _PADDING = 20, 28, 24, 18, 5
_RIGHT_MARGIN = 6
_DEEPEST = 6
_NARROWEST = 80


class TimelineModel(QAbstractListModel):
    """The rows of a session that pass the filter.

    A row's `position` is its place in the session. Its `number` skips the hidden rows.
    """

    synced = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.positions: list[int] = []
        self._poller = Poller(self, self.sync)
        self.show(Session("", rows=[]), RowFilter())

    def show(self, session: Session, row_filter: RowFilter) -> None:
        self.beginResetModel()
        self.session, self.row_filter = session, row_filter
        self.rows: list[Row] = session.rows if session.rows is not None else []
        self.positions = []
        self._filtered = 0
        self._may_yet_pass: list[int] = []
        self.endResetModel()
        self.sync()

    def sync(self) -> None:
        """Add the rows that the session has gained, and those that have come to pass the filter."""
        self._filter_changed_rows()
        if fresh := self._filter_new_rows():
            count = len(self.positions)
            self.beginInsertRows(NO_PARENT, count, count + len(fresh) - 1)
            self.positions += fresh
            self.endInsertRows()
        self.synced.emit()

    def row_at(self, number: int) -> Row:
        return self.rows[self.positions[number]]

    def summary_at(self, number: int) -> RowSummary:
        position = self.positions[number]
        before = self.rows[position - 1] if position and self.row_filter.is_open else None
        return summarize_row(self.rows[position], before, self.session.agent.folder)

    def number_of(self, position: int) -> int | None:
        number = bisect.bisect_left(self.positions, position)
        return number if self.positions[number : number + 1] == [position] else None

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.positions)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and index.isValid():
            return str(self.summary_at(index.row()))
        return None

    def _filter_new_rows(self) -> list[int]:
        if self.row_filter.is_open:
            start, self._filtered = self._filtered, len(self.rows)
            return list(range(start, self._filtered))

        def steps() -> Iterator[None]:
            while self._filtered < len(self.rows):
                if self._passes(self._filtered):
                    passed.append(self._filtered)
                self._filtered += 1
                yield

        passed: list[int] = []
        self._poller.run_slice(steps())
        return passed

    def _filter_changed_rows(self) -> None:
        candidates, self._may_yet_pass = self._may_yet_pass, []
        for position in filter(self._passes, candidates):
            number = bisect.bisect(self.positions, position)
            self.beginInsertRows(NO_PARENT, number, number)
            self.positions.insert(number, position)
            self.endInsertRows()

    def _passes(self, position: int) -> bool:
        row = self.rows[position]
        if self.row_filter.passes(row):
            return True
        if self._may_change(row):
            self._may_yet_pass.append(position)
        return False

    def _may_change(self, row: Row) -> bool:
        match row:
            case Call():
                return row.id in self.session.calls
            case Speech():
                return any(turn.speech is row for turn in self.session.model_calls.values())
            case _:
                return isinstance(row, AskedQuestion) and row.is_open


class TimelineView(RowsView):
    """Follows the end unless it is scrolled up. Rows are measured only near the screen."""

    picked = Signal()
    iteration_clicked = Signal()
    """Its number, in the margin of the row that is now selected."""

    def __init__(self) -> None:
        super().__init__(tr("Timeline"), plain_row_height())
        self.following = True
        self._fitting = False
        self.rows = TimelineModel(self)
        self.delegate = RowDelegate(self.rows)
        self.setModel(self.rows)
        self.setItemDelegate(self.delegate)
        self.setMinimumWidth(320)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._latest = button(tr("Latest"), self.follow, kind="primary", icon="arrow-down")
        self._latest.setParent(self)
        self._no_matches = Label(tr("No row matches."), self, tone="muted")
        self._no_matches.move(24, 16)
        self._no_matches.hide()
        self.rows.modelReset.connect(self._on_reset)
        self.rows.synced.connect(self._fit)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.selectionModel().selectionChanged.connect(self.picked)
        theme.changed.connect(self._follow_zoom)

    def selected_position(self) -> int | None:
        chosen = self.selectionModel().selectedIndexes()
        return self.rows.positions[chosen[0].row()] if chosen else None

    def selected(self) -> Row | None:
        position = self.selected_position()
        return None if position is None else self.rows.rows[position]

    def link_to(self, call: Call | None) -> None:
        """Mark the calls that belong with this one."""
        self.delegate.linked = {call.id, *call.related} if call and call.related else set()
        self.viewport().update()

    def pick_next(self) -> None:
        if positions := self.rows.positions:
            self.pick(positions[(self.currentIndex().row() + 1) % len(positions)])

    def pick(self, position: int) -> None:
        """Select the row at this place in the session, and bring it into view."""
        if (number := self.rows.number_of(position)) is not None:
            self.setCurrentIndex(self.rows.index(number))
            for _ in range(2):  # The first scroll has the rows around it measured.
                self.scrollTo(self.rows.index(number), self.ScrollHint.PositionAtCenter)

    def follow(self) -> None:
        self.selectionModel().clear()
        self.following = True
        self._fit()

    def copy(self) -> None:
        if (row := self.selected()) is not None:
            QGuiApplication.clipboard().setText(whole_text(row))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.selected()
        if row is not None and event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif row is not None and event.key() == Qt.Key.Key_Escape:
            self.follow()
        elif row is None and self.rows.positions and event.key() in _ARROWS:
            # Start from what is on the screen. Qt would start from the first row.
            last_seen = self.rowAt(self.viewport().height() - 1)
            self.setCurrentIndex(self.rows.index(last_seen % self.rows.rowCount()))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if event.position().x() < _MARGIN + _GUTTER and hasattr(self.selected(), "iteration"):
            self.iteration_clicked.emit()

    def _follow_zoom(self) -> None:
        _document.cache_clear()
        self.verticalHeader().setDefaultSectionSize(plain_row_height())
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        following = self.following
        super().resizeEvent(event)
        self.following = following
        self._latest.adjustSize()
        self._latest.move(
            (self.width() - self._latest.width()) // 2, self.height() - self._latest.height() - 10
        )
        self._fit()

    def _on_reset(self) -> None:
        self.following = True

    def _scrolled(self, value: int) -> None:
        if not self._fitting:
            self.following = value >= self.verticalScrollBar().maximum()
            self._fit()

    def _fit(self) -> None:
        if self._fitting:
            return
        self._fitting = True
        bar, screen = self.verticalScrollBar(), self.viewport().height()
        if self.following:
            self._measure(range(self.rows.rowCount() - 1, -1, -1), 2 * screen)
            self.updateGeometries()
            bar.setValue(bar.maximum())
        elif (top := self.rowAt(0)) >= 0:
            hidden = -self.rowViewportPosition(top)
            self._measure(range(top, self.rows.rowCount()), hidden + screen)
            self._measure(range(top - 1, -1, -1), screen)
            self.updateGeometries()
            bar.setValue(self.verticalHeader().sectionPosition(top) + hidden)
        self._fitting = False
        self._latest.setVisible(not self.following)
        self._no_matches.setVisible(not self.rows.row_filter.is_open and not self.rows.rowCount())
        self.viewport().update()

    def _measure(self, numbers: range, pixels: int) -> None:
        for number in numbers:
            if pixels <= 0:
                return
            height = self.delegate.height_of(number, self.viewport().width())
            self.setRowHeight(number, height)
            pixels -= height


class RowDelegate(QStyledItemDelegate):
    def __init__(self, model: TimelineModel) -> None:
        super().__init__(model)
        self._model = model
        self.linked: set[str] = set()
        """The ids of the calls that belong with the selected one."""

    def height_of(self, number: int, width: int) -> int:
        summary = self._model.summary_at(number)
        room = _text_rect(QRect(0, 0, width, 0), summary)
        height = sum(math.ceil(text.size().height()) for text in _texts(summary, room.width()))
        return height + (line_height() if _has_heading(summary) else 0) + 2 * _inset(summary)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        summary = self._model.summary_at(index.row())
        self._paint_background(painter, option, summary, index.row())
        room = _text_rect(option.rect, summary)
        first = QRect(room.left(), room.top(), room.width(), line_height())
        _paint_margin(painter, option.rect, first, summary, numbered=self._is_numbered(index.row()))
        top = room.top()
        if _has_heading(summary):
            _paint_heading(paint.Line(painter, first), summary)
            top += first.height()
        context = QAbstractTextDocumentLayout.PaintContext()
        palette = QPalette()
        is_quiet = summary.style in ("aside", "mono")
        palette.setColor(
            palette.ColorRole.Text, theme.colors().named("muted" if is_quiet else "text")
        )
        context.palette = palette
        for text in _texts(summary, room.width()):
            painter.save()
            painter.translate(room.left(), top + 1)
            text.documentLayout().draw(painter, context)
            painter.restore()
            top += math.ceil(text.size().height())

    def _paint_background(
        self, painter: QPainter, option: QStyleOptionViewItem, summary: RowSummary, number: int
    ) -> None:
        gap = 4 if summary.tint else 0
        card = option.rect.adjusted(_MARGIN, gap, -_RIGHT_MARGIN, -gap)
        selected = option.state & QStyle.StateFlag.State_Selected
        row = self._model.row_at(number)
        if summary.tint:
            paint.box(painter, card, paint.background_color(summary.tint), 8)
        elif selected:
            paint.box(painter, card, "accent_soft")
        if selected and (summary.tint or option.state & QStyle.StateFlag.State_HasFocus):
            paint.outline(painter, card, "accent", 8 if summary.tint else 6)
        if isinstance(row, Call) and row.id in self.linked:
            paint.box(painter, QRect(card.left() - 6, card.top(), 3, card.height()), "warning", 1)

    def _is_numbered(self, number: int) -> bool:
        """Whether a row is the first of its iteration, which alone shows the number."""
        rows = [self._model.row_at(each) for each in (max(number - 1, 0), number)]
        return not number or len({getattr(row, "iteration", 0) for row in rows}) > 1


def line_height() -> int:
    return QFontMetrics(theme.font()).height() + 2


def plain_row_height() -> int:
    return line_height() + 2 * _PADDING


def _inset(summary: RowSummary) -> int:
    if summary.tint:
        return _PADDING + 8
    return 2 if summary.style == "mono" else _PADDING


def _has_heading(summary: RowSummary) -> bool:
    return bool(summary.title or summary.agent or not summary.body)


def _text_rect(rect: QRect, summary: RowSummary) -> QRect:
    left = _MARGIN + _GUTTER + _INDENT * min(summary.depth, _DEEPEST) + _ICON
    return rect.adjusted(left, _inset(summary), -_RIGHT_MARGIN - 10, 0)


def _paint_margin(
    painter: QPainter, rect: QRect, first: QRect, summary: RowSummary, *, numbered: bool
) -> None:
    left = rect.left() + _MARGIN
    if summary.iteration and numbered:
        gutter = paint.Line(painter, QRect(0, first.top(), left + _GUTTER - 8, first.height()))
        gutter.right(str(summary.iteration), theme.font(0.85))
    for level in range(min(summary.depth, _DEEPEST)):
        guide = QRect(left + _GUTTER + _INDENT * level + 7, rect.top(), 1, rect.height())
        painter.fillRect(guide, theme.colors().named("border"))
    icons.draw(painter, QRect(first.left() - _ICON, first.top(), 16, first.height()), *summary.icon)


def _paint_heading(room: paint.Line, summary: RowSummary) -> None:
    quiet = summary.icon.tone in ("ok", "muted")
    room.right(summary.note, theme.font(0.88), "muted" if quiet else summary.icon.tone)
    room.badge(summary.badge, "warning")
    room.badge(summary.agent, "accent", at_left=True)
    room.left(summary.title, theme.font(bold=True))
    room.left(summary.code, theme.mono_font(), "text" if summary.title == "$" else "muted")


def _texts(summary: RowSummary, width: int) -> list[markdown.SealedDocument]:
    parts = ((summary.body, summary.style), (summary.footnote, "plain"))
    texts = [_document(text, style) for text, style in parts if text]
    for text in texts:
        if text.textWidth() != max(width, _NARROWEST):  # Setting it lays all of it out again.
            text.setTextWidth(max(width, _NARROWEST))
    return texts


@functools.lru_cache(maxsize=128)
def _document(text: str, style: str) -> markdown.SealedDocument:
    if style == "markdown":
        return markdown.render(text)
    font = theme.mono_font() if style == "mono" else theme.font()
    font.setItalic(style == "aside")
    document = markdown.SealedDocument()
    document.setDefaultFont(font)
    document.setPlainText(markdown.readable(text))
    return document
