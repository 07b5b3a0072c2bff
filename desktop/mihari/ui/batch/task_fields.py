"""Choosing a file of tasks, with a preview of its prompts or of what is wrong with it."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QWidget
from shiboken6 import isValid

from mihari.batch.task_file import TaskFile
from mihari.render import display
from mihari.ui import background
from mihari.ui.dialogs.fields import PathField, Rows, Suggestions
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import STRETCH, column
from mihari.ui.widgets.text import ElidedLabel, Label, LineEdit
from mihari.words import MihariError, tr

_PREVIEWED = 3
_PAUSE_MS = 250


class TaskFields(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.file = PathField(tr("A prompt on each line, or CSV or JSON Lines"), "*")
        self.template = LineEdit(placeholder=tr("The prompt column, or as in: Look up {order}"))
        self.encoding = Suggestions()
        self.encoding.offer(["utf-8", "cp932", "cp1252", "utf-16"])
        rows = Rows()
        rows.add(tr("File of tasks"), self.file)
        rows.add(tr("Template"), self.template)
        rows.add(tr("Encoding"), self.encoding)
        self.verdict = Label(tone="muted", wrap=True, selectable=True)
        self.prompts = [ElidedLabel() for _ in range(_PREVIEWED)]
        card = QFrame()
        card.setProperty("kind", "card")
        card.setFixedHeight(self.fontMetrics().height() * (_PREVIEWED + 1) + 28)
        card.setLayout(
            column(self.verdict, *self.prompts, STRETCH, spacing=2, margins=(12, 8, 12, 6))
        )
        self.setLayout(column(rows, card))
        self._reading: asyncio.Task[bool] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._read_again)
        for edit in (self.file.edit, self.template, self.encoding.edit):
            edit.textChanged.connect(lambda: self._pause.start())
        self._show(tr("The first tasks appear here."), [])

    def chosen(self) -> TaskFile:
        if not (path := self.file.path()):
            raise MihariError("Name the file of tasks.")
        return TaskFile(Path(path), self.template.text().strip(), self.encoding.text() or "utf-8")

    def fill(self, tasks: TaskFile) -> None:
        self.file.edit.setText(str(tasks.path))
        self.template.setText(tasks.template)

    def _read_again(self) -> None:
        if self._reading and not self._reading.done():
            self._pause.start()
        else:
            self._reading = background.spawn(self, self._preview())

    async def _preview(self) -> None:
        try:
            prompts = await background.call(self.chosen().read)
            verdict = tr("Tasks: {count}", count=len(prompts))
        except MihariError as error:
            prompts, verdict = [], str(error.words.values.get("cause", error))
        if isValid(self):
            self._show(verdict, prompts)
            theme.restyle(self.verdict, tone="muted" if prompts else "danger")

    def _show(self, verdict: str, prompts: list[str]) -> None:
        self.verdict.setText(display.one_line(verdict, 400))
        for place, label in enumerate(self.prompts):
            label.set_text(prompts[place] if place < len(prompts) else "")
            label.setVisible(place < len(prompts))
