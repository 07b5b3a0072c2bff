"""The controls with which each kind of question is answered."""

from collections.abc import Callable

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
        self.place(made)
        return made

    def place(self, made: QPushButton) -> None:
        self._row.addWidget(made)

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
    if question.kind == "input":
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
    box = panel.text_box(tr("Another answer, as text or JSON"), 1)
    send = button(tr("Send"), lambda: panel.replied.emit(Reply("text", box.text())))
    _send_with(box, send)
    panel.fields.addLayout(row(box, send))
    panel.add_deny(tr("Deny"))
    if question.can_trust:
        _add_trust(panel)
    panel.add_button(tr("Approve"), lambda: Reply("allow"), "primary")
    return panel


def _add_trust(panel: Panel) -> None:
    trust = panel.add_button(tr("Trust for this session"), lambda: Reply("allow", trust=True))
    trust.setToolTip(tr("Approve, and give the same answer whenever this session asks this."))


def _input_panel(question: Question) -> Panel:
    panel, choices = Panel(), question.choices
    if question.free_text and not choices:
        line, send = _line(panel, tr("Your answer (Enter sends it)"), "primary")
        panel.first_field = line
        panel.fields.addWidget(line)
        panel.place(send)
    elif question.free_text or (choices and not replies.is_yes_or_no(choices)):
        offered = [_choice(panel, choice, one_line(choice, 40)) for choice in choices]
        panel.fields.addLayout(row(*offered, *_line(panel, tr("Another answer"))))
    else:
        _add_yes_or_no(panel, question)
    return panel


def _add_yes_or_no(panel: Panel, question: Question) -> None:
    choices = question.choices
    others = [
        _choice(panel, choice, tr("Answer “{choice}”", choice=one_line(choice, 40)))
        for choice in choices
        if replies.verdict_of(choice) == "text"
    ]
    if len(others) == 1:  # There is room for it among its fellows.
        panel.place(others.pop())
    panel.fields.addLayout(row(*others, *_line(panel, tr("Another answer"))))
    panel.add_deny(tr("Deny"))
    if question.can_trust or any(map(replies.means_trust, choices)):
        _add_trust(panel)
    plain = [choice for choice in choices if not replies.means_trust(choice)]
    if not choices or "allow" in map(replies.verdict_of, plain):
        panel.add_button(tr("Approve"), lambda: Reply("allow"), "primary")


def _choice(panel: Panel, choice: str, name: str) -> QPushButton:
    return button(name.replace("&", "&&"), lambda: panel.replied.emit(Reply("text", choice)))


def _line(panel: Panel, placeholder: str, kind: str = "") -> tuple[LineEdit, QPushButton]:
    """One line, as `input()` returns. An empty one takes the button, as Enter may be a stray."""

    def reply() -> None:
        panel.replied.emit(Reply("text", " ".join(line.text().splitlines())))  # It may be pasted.

    line, send = LineEdit(placeholder=placeholder), button(tr("Send"), reply, kind=kind)
    line.setAccessibleName(placeholder)
    line.submitted.connect(lambda: send.click() if line.text() else None)
    return line, send


def _words_panel() -> Panel:
    panel = Panel()
    box = panel.first_field = panel.text_box(tr("Your answer (Ctrl+Enter sends it)"), 4)
    panel.fields.addWidget(box)
    _send_with(box, panel.add_button(tr("Send"), lambda: Reply("text", box.text()), "primary"))
    return panel


def _send_with(box: TextEdit, send: QPushButton) -> None:
    """Never with Enter alone, which may have been meant for the message box behind."""
    box.submitted.connect(send.click)
    send.setEnabled(False)
    box.textChanged.connect(lambda: send.setEnabled(bool(box.text().strip())))
