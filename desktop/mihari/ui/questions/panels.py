"""The controls with which each kind of question is answered."""

from PySide6.QtWidgets import QPushButton

from mihari.guard import replies
from mihari.render.display import one_line
from mihari.session.question import Approval, Input, LimitQuestion, Question, Reply
from mihari.ui.questions.approval import ApprovalPanel
from mihari.ui.questions.interrupt import InterruptPanel
from mihari.ui.questions.panel import Panel
from mihari.ui.widgets.controls import button, row
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import tr

MOST_TOGETHER = 20


def panel_for(question: Question) -> Panel:
    if isinstance(question, Approval):
        return ApprovalPanel(question)
    if isinstance(question, LimitQuestion):
        return _limit_panel(question)
    if isinstance(question, Input):
        return _input_panel(question)
    return _words_panel() if question.free_text else InterruptPanel(question)


def together_panel(count: int) -> Panel:
    panel = Panel()
    panel.add_deny(tr("Deny all {count}", count=count))
    panel.add_button(tr("Approve all {count}", count=count), lambda: Reply("allow"), "primary")
    return panel


def _limit_panel(question: LimitQuestion) -> Panel:
    panel = Panel()
    hint = tr("Wrap up gives the model one last call, with no tools, to say what it has found.")
    panel.fields.addWidget(Label(hint, tone="muted", wrap=True))
    panel.add_button(tr("Wrap up"), lambda: Reply("deny"))
    panel.add_button(tr("{count} more", count=question.more), lambda: Reply("allow"), "primary")
    return panel


def _input_panel(question: Input) -> Panel:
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


def _add_yes_or_no(panel: Panel, question: Input) -> None:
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
        panel.add_trust()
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
    box, send = panel.text_answer(tr("Your answer (Ctrl+Enter sends it)"), 4, "primary")
    panel.first_field = box
    panel.fields.addWidget(box)
    panel.place(send)
    return panel
