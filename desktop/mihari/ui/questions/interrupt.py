"""The controls for an interrupt. LangChain's review of a call says which decisions it takes."""

from PySide6.QtWidgets import QWidget

from mihari.session.question import Interrupt, Reply
from mihari.ui.questions.argument_editor import Editing
from mihari.ui.questions.panel import Panel
from mihari.ui.widgets.controls import row
from mihari.words import tr


class InterruptPanel(Panel):
    def __init__(self, question: Interrupt) -> None:
        super().__init__()
        decisions = question.choices or ("approve", "reject")
        self._takes_approve = "approve" in decisions
        self._editing = Editing(self, question)
        typed = QWidget()
        typed.setLayout(row(*self.text_answer(tr("Another answer, as text or JSON"), 1)))
        self._unedited_only = [typed]
        self.fields.addLayout(row(typed, self._editing.button))
        self._editing.button.setVisible("edit" in decisions)
        if "reject" in decisions:
            self.add_deny(tr("Deny"))
        if question.can_trust and self._takes_approve:
            self._unedited_only.append(self.add_trust())
        self._approve = self.add_button(
            tr("Approve"), lambda: Reply("allow", args=self._editing.args), "primary"
        )
        self.edited.connect(self._offer_what_fits)
        self._offer_what_fits()

    def _offer_what_fits(self) -> None:
        """Trust, or a typed yes, would run the original while the edit is what is shown."""
        is_edited = self._editing.args is not None
        for control in self._unedited_only:
            control.setEnabled(not is_edited)
        self._approve.setEnabled(is_edited or self._takes_approve)
