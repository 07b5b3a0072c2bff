"""The dialog that lists every waiting question."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from mihari.render.display import brief_args
from mihari.render.question import heading_of
from mihari.session.summary import Summary
from mihari.ui.dialogs.cards import framed
from mihari.ui.questions.dialog import ICONS, CloseThroughDialog
from mihari.ui.questions.pending import PendingQuestion, PendingQuestions
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.icons import themed_icon
from mihari.ui.widgets.layout import STRETCH, row
from mihari.words import tr


class QueueDialog(CloseThroughDialog):
    """Opens a question, but never answers one, since it doesn't show all of it."""

    def __init__(
        self,
        parent: QWidget,
        pending: PendingQuestions,
        only: Collection[str] | None = None,
        batches: Mapping[str, Summary] | None = None,
    ) -> None:
        super().__init__(parent, "list", tr("Waiting for you"), tr("The oldest comes first."))
        self._pending, self._only = pending, None if only is None else set(only)
        self._icons = {kind: themed_icon(icon, "muted") for kind, icon in ICONS.items()}
        self._batches = batches or {}
        self._listed: list[PendingQuestion] = []
        self.chosen: PendingQuestion | None = None
        self.list = QListWidget()
        self.list.setObjectName("queue")
        self.list.setUniformItemSizes(True)
        self.list.setProperty("kind", "bare")
        self.list.setAccessibleName(tr("Waiting for you"))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(360)
        self.list.itemActivated.connect(self._open)
        self.body.fill([framed(self.list)])
        self._later = button(tr("All later"), self._postpone_all)
        self._answer = button(tr("Open"), self._open, kind="primary")
        self.foot.addLayout(
            row(self._later, STRETCH, button(tr("Close"), self.reject), self._answer)
        )
        self.refresh()
        self.fit()
        self.list.setFocus()

    def refresh(self) -> None:
        """Add and remove rows. The other rows are kept, and so is the selection."""
        only = self._only
        waiting = [each for each in self._pending.all() if only is None or each.session.id in only]
        if not self._listed:
            self.list.clear()
        before, now = ({each.key for each in group} for group in (self._listed, waiting))
        for at in reversed(range(len(self._listed))):
            if self._listed[at].key not in now:
                self.list.takeItem(at)
                del self._listed[at]
        for at, each in enumerate(waiting):
            if each.key not in before:
                self.list.insertItem(at, self._item(each))
                self._listed.insert(at, each)
        if not waiting:
            QListWidgetItem(tr("Nothing is waiting."), self.list).setFlags(Qt.ItemFlag.NoItemFlags)
        elif self.list.currentRow() < 0:
            self.list.setCurrentRow(0)
        self._answer.setEnabled(bool(waiting))
        self._later.setEnabled(bool(waiting))

    def _item(self, waiting: PendingQuestion) -> QListWidgetItem:
        question, session = waiting.question, waiting.session
        args = "" if question.args is None else brief_args(question.shown_args, 120)
        if question.is_edited:
            args = tr("(edited) {arguments}", arguments=args)
        batch = self._batches.get(session.batch.id) if session.batch else None
        who = " · ".join(filter(None, [batch.title if batch else "", waiting.name, waiting.about]))
        return QListWidgetItem(self._icons[question.kind], f"{heading_of(question)}  {args}\n{who}")

    def _open(self) -> None:
        self.chosen = self._listed[self.list.currentRow()]
        self.accept()

    def _postpone_all(self) -> None:
        self._pending.postponed |= {each.key for each in self._listed}
        self.reject()
