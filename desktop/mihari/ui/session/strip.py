"""The whole run at a glance: a mark for each call, loops bracketed, and cost rising behind."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from mihari.session.state import Call, Session
from mihari.ui.session.overview import Overview
from mihari.ui.session.row_summary import state_of, summarize_row
from mihari.ui.widgets import paint, theme
from mihari.ui.widgets.text import tooltip
from mihari.words import tr

# No red, amber or green: those say how a call went.
_TOOL_COLORS = ("#6486f0", "#2fb0c0", "#a57be8", "#8793a8", "#dd7fc0", "#3f66a8")
_PADDING = 8
_NARROWEST, _WIDEST = 3.0, 26.0


class OverviewStrip(QWidget):
    jumped = Signal(int)
    """To this position among the session's rows."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(50)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(tr("Overview of the tool calls"))
        self._overview = Overview(Session(""))
        self._marked: int | None = None

    def draw(self, overview: Overview, marked: Call | None) -> None:
        self._overview = overview
        self._marked = overview.numbers.get(marked.id) if marked else None
        self.setAccessibleDescription(
            tr(
                "Calls: {calls}. Loops: {loops}.",
                calls=len(overview.calls),
                loops=len(overview.loops),
            )
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint.box(painter, self.rect(), "window", 8)
            if not self._overview.calls:
                line = paint.Line(painter, self.rect().adjusted(12, 0, 0, 0))
                line.left(tr("No tool calls"), theme.font(0.9), "muted")
                return
            marks = [self._call_of(mark) for mark in range(self._marks())]
            self._paint_cost(painter, marks)
            for first, last in {self._span(loop.first, loop.last) for loop in self._overview.loops}:
                self._paint_loop(painter, first, last)
            for mark, call in enumerate(marks):
                self._paint_mark(painter, mark, call)
            if self._marked is not None:
                mark = self._mark_of(self._marked)
                under = QRectF(self._left(mark) + 1, self.height() - 5, max(self._slot() - 2, 3), 2)
                paint.box(painter, under, "text", 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (number := self._number_at(event.position().x())) is not None:
            self.jumped.emit(self._overview.positions[number])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (number := self._number_at(event.x())) is not None:
            summary = summarize_row(self._overview.calls[number])
            QToolTip.showText(event.globalPos(), tooltip(str(summary)), self)
            return True
        return super().event(event)

    def _marks(self) -> int:
        room = int((self.width() - 2 * _PADDING) / _NARROWEST)
        return min(len(self._overview.calls), max(room, 1))

    def _slot(self) -> float:
        return min(_WIDEST, (self.width() - 2 * _PADDING) / max(self._marks(), 1))

    def _left(self, mark: int) -> float:
        return _PADDING + mark * self._slot()

    def _span(self, first: int, last: int) -> tuple[int, int]:
        return self._mark_of(first), self._mark_of(last)

    def _mark_of(self, number: int) -> int:
        return ((number + 1) * self._marks() - 1) // len(self._overview.calls)

    def _number_of(self, mark: int) -> int:
        calls, marks = len(self._overview.calls), self._marks()
        return self._overview.most_notable(mark * calls // marks, (mark + 1) * calls // marks)

    def _call_of(self, mark: int) -> Call:
        return self._overview.calls[self._number_of(mark)]

    def _number_at(self, x: float) -> int | None:
        mark = int((x - _PADDING) // self._slot())
        return self._number_of(mark) if 0 <= mark < self._marks() else None

    def _paint_cost(self, painter: QPainter, marks: list[Call]) -> None:
        if total := self._overview.calls[-1].cost_so_far:
            floor, rise = self.height() - 1, (self.height() - 6) / total
            curve = [
                QPointF(self._left(mark + 1), floor - call.cost_so_far * rise)
                for mark, call in enumerate(marks)
            ]
            painter.setBrush(theme.colors().named("accent_soft"))
            painter.drawPolygon([QPointF(_PADDING, floor), *curve, QPointF(curve[-1].x(), floor)])

    def _paint_loop(self, painter: QPainter, first: int, last: int) -> None:
        left, right, top = self._left(first), self._left(last + 1), 9
        glow = QColor(255, 190, 40, 60)
        painter.fillRect(QRectF(left, top, right - left, self.height() - top), glow)
        painter.setPen(QPen(theme.colors().named(paint.fill_color("warning")), 2))
        corners = ((left, top + 8), (left, top), (right, top), (right, top + 8))
        painter.drawPolyline([QPointF(x, y) for x, y in corners])
        if right - left > 70:
            label = paint.Line(painter, QRect(int(left) + 8, 0, int(right - left), 2 * top))
            label.badge(tr("Loop"), "warning", at_left=True)

    def _paint_mark(self, painter: QPainter, mark: int, call: Call) -> None:
        gap = self._slot() / 6
        body = QRectF(self._left(mark) + gap, 28, self._slot() - 2 * gap, 16)
        color = _TOOL_COLORS[self._overview.tools.get(call.tool, 0) % len(_TOOL_COLORS)]
        (paint.box if call.has_started else paint.outline)(painter, body, color, 2)
        if (tone := state_of(call)[0].tone) in ("warning", "danger"):
            paint.box(
                painter,
                QRectF(body.left(), body.top() - 7, body.width(), 5),
                paint.fill_color(tone),
                2,
            )
