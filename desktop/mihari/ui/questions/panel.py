"""What the controls for every kind of question are built on."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from mihari.session.question import Reply
from mihari.ui.widgets.controls import button, column, row
from mihari.ui.widgets.text import LineEdit, TextEdit
from mihari.words import tr


class Panel(QWidget):
    """The fields above the dialog's last row, and the `buttons` that go in that row."""

    replied = Signal(Reply)
    grew = Signal()
    troubled = Signal(str)
    edited = Signal(object)
    """The arguments that will run in place of the model's, or None."""
    edit_given = Signal(object)
    """Arguments to take as an edit."""
    taken_in_hand = Signal(object)
    """The arguments to keep with the question, as the editor opens and when it is applied."""

    def __init__(self) -> None:
        super().__init__()
        self.fields, self.buttons = column(), QWidget()
        self.setLayout(self.fields)
        self._row = row()
        self.buttons.setLayout(self._row)
        self.first_field: QWidget | None = None

    def take_focus(self) -> None:
        if self.first_field:
            self.first_field.setFocus()

    def add_button(self, text: str, reply: Callable[[], Reply], kind: str = "") -> QPushButton:
        made = button(text, lambda: self.replied.emit(reply()), kind=kind)
        self.place(made)
        return made

    def place(self, made: QPushButton) -> None:
        self._row.addWidget(made)

    def add_deny(self, text: str) -> None:
        reason = LineEdit(placeholder=tr("If you deny: a reason for the model (optional)"))
        reason.setAccessibleName(reason.placeholderText())
        self.fields.addWidget(reason)
        self.add_button(text, lambda: Reply("deny", reason.text()))

    def add_trust(self) -> QPushButton:
        trust = self.add_button(tr("Trust for this session"), lambda: Reply("allow", trust=True))
        trust.setToolTip(tr("Approve, and give the same answer whenever this session asks this."))
        return trust

    def text_answer(self, hint: str, lines: int, kind: str = "") -> tuple[TextEdit, QPushButton]:
        """Never sent with Enter alone, which may have been meant for the message box behind."""
        box = TextEdit(placeholder=hint)
        box.setAccessibleName(hint)
        box.setFixedHeight(box.fontMetrics().lineSpacing() * lines + 16)
        send = button(tr("Send"), lambda: self.replied.emit(Reply("text", box.text())), kind=kind)
        send.setEnabled(False)
        box.submitted.connect(send.click)
        box.textChanged.connect(lambda: send.setEnabled(bool(box.text().strip())))
        return box, send
