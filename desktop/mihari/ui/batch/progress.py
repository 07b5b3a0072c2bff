"""How far a batch has come: a bar in the colours of its tasks, with counts, cost and time left."""

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from mihari.batch import wording
from mihari.batch.report import Report
from mihari.session.records import Status
from mihari.ui.widgets import looks, paint
from mihari.ui.widgets.controls import STRETCH, column, row
from mihari.ui.widgets.text import Label

_FROM_LEFT: tuple[Status, ...] = (
    "done",
    "halted",
    "failed",
    "stopped",
    "waiting",
    "paused",
    "running",
)


class _Bar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(8)
        self.shares: list[tuple[str, float]] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint.box(painter, self.rect(), "border", 4)
            shape = QPainterPath()
            shape.addRoundedRect(self.rect(), 4, 4)
            painter.setClipPath(shape)
            left = 0.0
            for tone, share in self.shares:
                paint.box(painter, QRectF(left, 0, share * self.width(), self.height()), tone, 0)
                left += share * self.width()


class BatchProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bar = _Bar()
        self.counts = Label()
        self.spending = Label(tone="muted")
        self.setLayout(column(self._bar, row(self.counts, STRETCH, self.spending), spacing=6))
        self._clock = QTimer(self, singleShot=True, interval=1000)
        self._clock.timeout.connect(self._show_spending)

    def show_report(self, report: Report) -> None:
        self._report = report
        total = len(report.tasks)
        self._bar.shares = [
            (looks.fill(looks.STATUS[each].tone), report.counts[each] / total)
            for each in _FROM_LEFT
        ]
        self._bar.update()
        self.counts.setText(wording.counts_line(report))
        self._show_spending()

    def _show_spending(self) -> None:
        self.spending.setText(wording.spending_line(self._report))
        if self._report.has_runner and self.isVisible():
            self._clock.start()
