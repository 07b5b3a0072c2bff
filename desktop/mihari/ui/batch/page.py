"""The page of one batch: its progress, its tasks, and what can be done with them."""

from pathlib import Path

from PySide6.QtCore import QRectF, QTimer, Signal
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from mihari.batch import control, export, trial, wording
from mihari.batch.report import Report
from mihari.render import display
from mihari.session.records import Status
from mihari.ui import background
from mihari.ui.batch.table import TasksTable
from mihari.ui.batch.terms import ResumeDialog
from mihari.ui.batch.watcher import BatchWatcher
from mihari.ui.rules.confirm import confirm_definition
from mihari.ui.widgets import icons, paint, theme
from mihari.ui.widgets.controls import IconLabel, button, separator
from mihari.ui.widgets.layout import STRETCH, column, row, tab_through
from mihari.ui.widgets.messages import ask_where_to_save, choose
from mihari.ui.widgets.text import ElidedLabel, Label
from mihari.words import tr

_FROM_LEFT: tuple[Status, ...] = (
    "done",
    "halted",
    "failed",
    "stopped",
    "waiting",
    "paused",
    "running",
)


class BatchPage(QFrame):
    session_wanted = Signal(str)
    questions_wanted = Signal(list)
    changed = Signal()
    """Its buttons may have been enabled, disabled or hidden."""

    def __init__(self, watcher: BatchWatcher) -> None:
        super().__init__()
        self.setProperty("kind", "page")
        self._watcher = watcher
        self.id = ""
        self.title, self.source = ElidedLabel(kind="title"), ElidedLabel(tone="muted")
        self._icon, self.status = IconLabel(16), Label(kind="heading")
        self.answer = button(tr("Answer…"), self._answer, kind="primary")
        self.resume = button(tr("Resume…"), self._resume, icon="play")
        self.export = button(tr("Export…"), self._choose_file, icon="file")
        self.stop = button(tr("Stop"), self._stop, kind="danger", icon="stop")
        self.progress = BatchProgress()
        self.note, self._note_frame = Label(wrap=True, selectable=True), QFrame()
        self._note_frame.setProperty("tone", "warning")
        self._note_frame.setLayout(row(self.note, margins=(12, 10, 12, 10)))
        self.table = TasksTable()
        self.open_session = button(tr("Open Session"), self._open_session)
        self.run_again = button(tr("Run Again"), self._run_again, icon="repeat")
        self._lay_out()
        self.table.opened.connect(self._open_session)
        self.table.selectionModel().selectionChanged.connect(self._update_task_buttons)
        watcher.changed.connect(self._follow)

    @property
    def report(self) -> Report:
        return self._watcher.reports[self.id]

    def open(self, batch_id: str) -> None:
        if batch_id != self.id:
            self.id = batch_id
            self.table.tasks.replace(self.report.review_first())
        self._show()

    def _lay_out(self) -> None:
        state = row(self._icon, self.status, 4, self.source, spacing=5)
        state.setStretchFactor(self.source, 1)
        buttons = (self.answer, self.resume, self.export, self.stop)
        header = row(column(self.title, state, spacing=2), *buttons)
        header.setStretch(0, 1)
        top = column(header, self.progress, self._note_frame, spacing=12, margins=(20, 14, 20, 12))
        bottom = row(self.open_session, self.run_again, STRETCH, margins=(20, 10, 20, 10))
        layout = column(top, separator(), column(self.table, margins=(12, 0, 4, 0)), spacing=0)
        layout.setStretch(2, 1)
        layout.addLayout(column(separator(), bottom, spacing=0))
        self.setLayout(layout)
        tab_through(layout)

    def _follow(self, batch_ids: list[str]) -> None:
        if self.id in batch_ids and self.id in self._watcher.reports and self.isVisible():
            self._show()

    def _show(self) -> None:
        report = self.report
        icon = icons.STATUS[report.status]
        self.title.set_text(wording.title(report))
        self._icon.set(*icon)
        self.status.setText(wording.status_word(report))
        theme.restyle(self.status, tone=icon.tone)
        self.source.set_text(f"{report.id} · {report.state.plan.file}")
        self.answer.setVisible(bool(report.counts["waiting"]))
        self.resume.setVisible(report.can_resume)
        self.stop.setEnabled(report.status in ("running", "waiting"))
        self.progress.show_report(report)
        notes = filter(None, [wording.notice(report), *trial.findings(report)])
        self.note.setText(display.visible("\n".join(notes)))
        self._note_frame.setVisible(bool(self.note.text()))
        self.table.tasks.update(report.review_first())
        self._update_task_buttons()
        self.changed.emit()

    def _update_task_buttons(self) -> None:
        chosen = self.table.chosen()
        self.open_session.setEnabled(len(chosen) == 1 and chosen[0].session is not None)
        self.run_again.setEnabled(bool(chosen) and not any(task.is_live for task in chosen))

    def _open_session(self) -> None:
        chosen = self.table.chosen()
        if len(chosen) == 1 and chosen[0].session:
            self.session_wanted.emit(chosen[0].session.id)

    def _answer(self) -> None:
        self.questions_wanted.emit([task.session.id for task in self.report.tasks if task.session])

    def _resume(self) -> None:
        ResumeDialog(self, self.report).open()

    def _stop(self) -> None:
        background.run(self, control.stop, self.report.folder)

    def _run_again(self) -> None:
        numbers = [task.number for task in self.table.chosen()]
        background.spawn(self, self._ask_and_run_again(self.report, numbers))

    async def _ask_and_run_again(self, report: Report, numbers: list[int]) -> None:
        text = tr(
            "Tasks chosen: {count}. Each restarts in a new session, so it may repeat what it "
            "did before.",
            count=len(numbers),
        )
        wanted = await choose(self, tr("Run these tasks again?"), text, tr("Run Again"))
        if wanted and await confirm_definition(self, report.state.plan.session.agent):
            await background.call(control.run_again, report.folder, numbers)

    def _choose_file(self) -> None:
        def save(file: Path) -> None:
            background.run(self, export.save, self.report, file, force=True)

        suffixes = {"CSV (*.csv)": "csv", "JSON Lines (*.jsonl)": "jsonl"}
        ask_where_to_save(self, tr("Export the results"), self.id, suffixes, save)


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
    """A bar in the colours of the tasks' statuses, with counts, cost and time left."""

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
            (paint.fill_color(icons.STATUS[each].tone), report.counts[each] / total)
            for each in _FROM_LEFT
        ]
        self._bar.update()
        self.counts.setText(wording.counts_line(report))
        self._show_spending()

    def _show_spending(self) -> None:
        self.spending.setText(wording.spending_line(self._report))
        if self._report.has_runner and self.isVisible():
            self._clock.start()
