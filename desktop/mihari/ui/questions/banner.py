"""Says that a question waits for a pause in the person's typing."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from mihari.render.question import heading_of
from mihari.ui.questions.pending import PendingQuestion
from mihari.ui.widgets.controls import IconLabel, button
from mihari.ui.widgets.layout import row
from mihari.ui.widgets.text import ElidedLabel, Label
from mihari.words import tr


class WaitingBanner(QFrame):
    wanted = Signal(str)
    """The questions of the session with this id, at once."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "banner")
        self._session_id = ""
        self.text = ElidedLabel(kind="heading")
        self.hint = Label(tr("It opens when you stop typing."), tone="muted")
        now = button(tr("Answer now"), lambda: self.wanted.emit(self._session_id))
        layout = row(
            IconLabel(16, "question", "warning"), self.text, self.hint, now, margins=(20, 4, 20, 4)
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def show_for(self, pending: PendingQuestion | None) -> None:
        self.setVisible(pending is not None)
        if pending:
            self._session_id = pending.session.id
            self.text.set_text(f"{pending.name}: {heading_of(pending.question)}")
