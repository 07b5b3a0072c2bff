"""Every waiting question, in one list."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from mihari.session.display import brief_args
from mihari.session.presentation.question import heading_of
from mihari.session.summary import Summary
from mihari.ui.icons import icon
from mihari.ui.parts import STRETCH, button, row
from mihari.ui.questions.cards import framed
from mihari.ui.questions.dialog import SIGNS
from mihari.ui.questions.frame import FramedDialog
from mihari.ui.questions.waiting import Queue, Waiting
from mihari.words import tr


class QueueDialog(FramedDialog):
    """It answers nothing: a question is only answered where all of it is shown."""

    def __init__(
        self,
        parent: QWidget,
        queue: Queue,
        only: Collection[str] | None = None,
        batches: Mapping[str, Summary] | None = None,
    ) -> None:
        super().__init__(parent, "list", tr("Waiting for you"), tr("The oldest comes first."))
        self._queue, self._only = queue, only
        self._batches = batches or {}
        self._listed: list[Waiting] = []
        self.chosen: Waiting | None = None
        self.list = QListWidget()
        self.list.setObjectName("queue")
        self.list.setUniformItemSizes(True)
        self.list.setProperty("kind", "bare")
        self.list.setAccessibleName(tr("Waiting for you"))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(360)
        self.list.itemActivated.connect(self._open)
        self.body.fill([framed(self.list)])
        self._later = button(tr("All later"), self._put_all_off)
        self._answer = button(tr("Open"), self._open, kind="primary")
        self.foot.addLayout(
            row(self._later, STRETCH, button(tr("Close"), self.reject), self._answer)
        )
        self._show(self._waiting())
        self.fit()
        self.list.setFocus()

    def refresh(self) -> None:
        waiting = self._waiting()
        if [each.key for each in waiting] != [each.key for each in self._listed]:
            self._show(waiting)

    def _waiting(self) -> list[Waiting]:
        everything, only = self._queue.all(), self._only
        return [each for each in everything if only is None or each.session.id in only]

    def _show(self, waiting: list[Waiting]) -> None:
        current = self._listed[self.list.currentRow()].key if self._listed else None
        self._listed = waiting
        self.list.clear()
        for each in waiting:
            question = each.question
            args = "" if question.args is None else brief_args(question.args, 120)
            batch = self._batches.get(each.session.batch.id) if each.session.batch else None
            who = " · ".join(filter(None, [batch.title if batch else "", each.name, each.about]))
            text = f"{heading_of(question)}  {args}\n{who}"
            QListWidgetItem(icon(SIGNS[question.kind], "muted"), text, self.list)
        keys = [each.key for each in waiting]
        self.list.setCurrentRow(keys.index(current) if current in keys else 0)
        if not waiting:
            QListWidgetItem(tr("Nothing is waiting."), self.list).setFlags(Qt.ItemFlag.NoItemFlags)
        self._answer.setEnabled(bool(waiting))
        self._later.setEnabled(bool(waiting))

    def _open(self) -> None:
        self.chosen = self._listed[self.list.currentRow()]
        self.accept()

    def _put_all_off(self) -> None:
        self._queue.put_off |= {each.key for each in self._listed}
        self.reject()
