"""The controls with which each kind of question is answered."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from mihari.guard import replies
from mihari.session.display import one_line
from mihari.session.question import Question, Reply
from mihari.ui.parts import button, column, row
from mihari.ui.plain import Label, LineEdit, TextEdit
from mihari.words import tr

MOST_TOGETHER = 20


class Panel(QWidget):
    """The fields above the dialog's last row, and the `buttons` that go in that row."""

    replied = Signal(Reply)
    grew = Signal()
    troubled = Signal(str)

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
        self._row.addWidget(made)
        return made

    def add_deny(self, text: str) -> QPushButton:
        self.reason = LineEdit(placeholder=tr("If you deny: a reason for the model (optional)"))
        self.reason.setAccessibleName(self.reason.placeholderText())
        self.fields.addWidget(self.reason)
        return self.add_button(text, lambda: Reply("deny", self.reason.text()))

    def text_box(self, placeholder: str, lines: int) -> TextEdit:
        box = TextEdit(placeholder=placeholder)
        box.setAccessibleName(placeholder)
        box.setFixedHeight(box.fontMetrics().lineSpacing() * lines + 16)
        return box


def panel_for(question: Question) -> Panel:
    if question.kind == "limit":
        return _limit_panel(question)
    if question.kind == "input" and (question.choices or question.free_text):
        return _input_panel(question)
    return _words_panel() if question.free_text else _interrupt_panel(question)


def together_panel(count: int) -> Panel:
    panel = Panel()
    panel.add_deny(tr("Deny all {count}", count=count))
    panel.add_button(tr("Approve all {count}", count=count), lambda: Reply("allow"), "primary")
    return panel


def _limit_panel(question: Question) -> Panel:
    panel = Panel()
    hint = tr("Wrap up gives the model one last call, with no tools, to say what it has found.")
    panel.fields.addWidget(Label(hint, tone="muted", wrap=True))
    panel.add_button(tr("Wrap up"), lambda: Reply("deny"))
    panel.add_button(tr("{count} more", count=question.more), lambda: Reply("allow"), "primary")
    return panel


def _interrupt_panel(question: Question) -> Panel:
    panel = Panel()
    _add_other_answer(panel, tr("Another answer, as text or JSON"))
    panel.add_deny(tr("Deny"))
    if question.can_trust:
        _add_trust(panel)
    panel.add_button(tr("Approve"), lambda: Reply("allow"), "primary")
    return panel


def _add_trust(panel: Panel) -> None:
    trust = panel.add_button(tr("Trust for this session"), lambda: Reply("allow", trust=True))
    trust.setToolTip(tr("Approve, and give the same answer whenever this session asks this."))


def _input_panel(question: Question) -> Panel:
    if not question.choices:
        return _words_panel(may_be_empty=True)
    panel = Panel()
    decides = replies.is_yes_or_no(question.choices) and not question.free_text
    if not decides:
        _add_other_answer(panel, tr("Another answer"), question.choices, may_be_empty=True)
        return panel
    plain = [choice for choice in question.choices if not replies.means_trust(choice)]
    others = [choice for choice in question.choices if replies.verdict_of(choice) == "text"]
    _add_other_answer(panel, tr("Another answer"), others)
    panel.add_deny(tr("Deny"))
    if question.can_trust or any(map(replies.means_trust, question.choices)):
        _add_trust(panel)
    if "allow" in map(replies.verdict_of, plain):
        panel.add_button(tr("Approve"), lambda: Reply("allow"), "primary")
    return panel


def _add_other_answer(
    panel: Panel, placeholder: str, choices: Sequence[str] = (), *, may_be_empty: bool = False
) -> None:
    def make(choice: str) -> QPushButton:
        name = one_line(choice, 40).replace("&", "&&")
        return button(name, lambda: panel.replied.emit(Reply("text", choice)))

    box = panel.text_box(placeholder, 1)
    send = button(tr("Send"), lambda: panel.replied.emit(Reply("text", box.text())))
    _send_with(box, send, may_be_empty)
    panel.fields.addLayout(row(*map(make, choices), box, send))


def _words_panel(*, may_be_empty: bool = False) -> Panel:
    panel = Panel()
    box = panel.first_field = panel.text_box(tr("Your answer (Ctrl+Enter sends it)"), 4)
    panel.fields.addWidget(box)
    send = panel.add_button(tr("Send"), lambda: Reply("text", box.text()), "primary")
    _send_with(box, send, may_be_empty)
    return panel


def _send_with(box: TextEdit, send: QPushButton, may_be_empty: bool) -> None:
    """Never with Enter alone, which may have been meant for the message box behind."""
    box.submitted.connect(send.click)
    if not may_be_empty:
        send.setEnabled(False)
        box.textChanged.connect(lambda: send.setEnabled(bool(box.text().strip())))
