"""The controls with which each kind of question is answered."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from mihari.guard import replies
from mihari.guard.rules import Rule, offered_rule, suggest_rule
from mihari.guard.subject import Subject
from mihari.render.display import one_line
from mihari.session.question import (
    Approval,
    CallQuestion,
    Input,
    Interrupt,
    LimitQuestion,
    Question,
    Reply,
)
from mihari.ui.questions.argument_editor import ArgumentEditor
from mihari.ui.rules.rule_box import RuleBox
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import SegmentedButtons, button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import Label, LineEdit, TextEdit
from mihari.words import MihariError, tr

MOST_TOGETHER = 20

_APPROVE_KEYS, _DENY_KEYS = "Ctrl+Shift+Y", "Ctrl+Shift+D"


class Panel(QWidget):
    """The controls of one question: `fields` above the dialog's last row, and `buttons` in it."""

    replied = Signal(Reply)
    grew = Signal()
    failed = Signal(str)
    edited = Signal(object)
    """The arguments that will run in place of the model's, or None."""
    edit_given = Signal(object)
    """Arguments to take as an edit."""
    save_edit_wanted = Signal(object)
    """The arguments to keep with the question, as the editor opens and when it is applied."""

    def __init__(self) -> None:
        super().__init__()
        self.fields, self.buttons = column(), QWidget()
        self.setLayout(self.fields)
        self._row = row()
        self.buttons.setLayout(self._row)
        self.first_field: QWidget | None = None
        self._by_chord: dict[str, QPushButton] = {}

    def take_focus(self) -> None:
        if self.first_field:
            self.first_field.setFocus()

    def add_button(self, text: str, reply: Callable[[], Reply], kind: str = "") -> QPushButton:
        made = button(text, lambda: self.replied.emit(reply()), kind=kind)
        self.place(made)
        if kind == "primary":
            self._by_chord[_APPROVE_KEYS] = made
        return made

    def add_no(self, text: str, reply: Callable[[], Reply] = lambda: Reply("deny")) -> None:
        self._by_chord[_DENY_KEYS] = self.add_button(text, reply)

    def add_chords(self, dialog: QWidget) -> None:
        """A chord clicks its button, and so does nothing while that is disabled."""
        for keys, made in self._by_chord.items():
            QShortcut(QKeySequence(keys), dialog, made.click, autoRepeat=False)

    def key_hint(self) -> Label:
        native = QKeySequence.SequenceFormat.NativeText
        hints = (
            f"{made.text()}: {QKeySequence(keys).toString(native)}"
            for keys, made in self._by_chord.items()
        )
        hint = Label("    ".join(hints), tone="muted", kind="small")
        hint.setAlignment(Qt.AlignmentFlag.AlignRight)
        return hint

    def place(self, made: QPushButton) -> None:
        self._row.addWidget(made)

    def add_deny(self, text: str) -> None:
        reason = LineEdit(placeholder=tr("If you deny: a reason for the model (optional)"))
        reason.setAccessibleName(reason.placeholderText())
        self.fields.addWidget(reason)
        self.add_no(text, lambda: Reply("deny", reason.text()))

    def add_trust(self) -> QPushButton:
        trust = self.add_button(tr("Trust for this session"), lambda: Reply("allow", trust=True))
        trust.setToolTip(tr("Approve, and give the same answer whenever this session asks this."))
        return trust

    def text_answer(self, hint: str, lines: int, kind: str = "") -> tuple[TextEdit, QPushButton]:
        """A box and its Send button. Enter alone doesn't send, as it may be a stray key."""
        box = TextEdit(placeholder=hint)
        box.setAccessibleName(hint)
        box.setFixedHeight(box.fontMetrics().lineSpacing() * lines + 16)
        send = button(tr("Send"), lambda: self.replied.emit(Reply("text", box.text())), kind=kind)
        send.setEnabled(False)
        box.submitted.connect(send.click)
        box.textChanged.connect(lambda: send.setEnabled(bool(box.text().strip())))
        return box, send


def panel_for(question: Question) -> Panel:
    if isinstance(question, Approval):
        return ApprovalPanel(question)
    if isinstance(question, LimitQuestion):
        return _limit_panel(question)
    if isinstance(question, Input):
        return _input_panel(question)
    return _free_text_panel() if question.free_text else InterruptPanel(question)


def together_panel(count: int) -> Panel:
    panel = Panel()
    panel.add_deny(tr("Deny all {count}", count=count))
    panel.add_button(tr("Approve all {count}", count=count), lambda: Reply("allow"), "primary")
    return panel


def _limit_panel(question: LimitQuestion) -> Panel:
    panel = Panel()
    if question.budget:
        hint = tr("No model is called and no tool starts until you answer.")
        no, yes = tr("End the run"), tr("Raise to {amount}", amount=question.raised_to)
    else:
        hint = tr("Wrap up gives the model one last call, with no tools, to say what it has found.")
        no, yes = tr("Wrap up"), tr("{count} more", count=question.more)
    amount = question.raised_to or question.more * 2
    keep = QCheckBox(tr("Keep {amount} as this agent's limit", amount=amount))
    panel.fields.addWidget(Label(hint, tone="muted", wrap=True))
    panel.fields.addWidget(keep)
    panel.add_no(no)
    panel.add_button(yes, lambda: Reply("allow", always=keep.isChecked()), "primary")
    return panel


def _input_panel(question: Input) -> Panel:
    panel, choices = Panel(), question.choices
    if question.free_text and not choices:
        line, send = _line(panel, tr("Your answer (Enter sends it)"), "primary")
        if question.is_secret:
            line.setEchoMode(LineEdit.EchoMode.Password)
            line.setPlaceholderText(tr("It goes to the program, and is not recorded"))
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
    if len(others) == 1:  # The last row has room for one more.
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
    """A one-line answer and its Send button. Enter, which may be a stray, sends no empty line."""

    def reply() -> None:
        panel.replied.emit(Reply("text", " ".join(line.text().splitlines())))  # It may be pasted.

    line, send = LineEdit(placeholder=placeholder), button(tr("Send"), reply, kind=kind)
    line.setAccessibleName(placeholder)
    line.submitted.connect(lambda: send.click() if line.text() else None)
    return line, send


def _free_text_panel() -> Panel:
    panel = Panel()
    box, send = panel.text_answer(tr("Your answer (Ctrl+Enter sends it)"), 4, "primary")
    panel.first_field = box
    panel.fields.addWidget(box)
    panel.place(send)
    return panel


class EditControl:
    """A panel's Edit button, and the edited arguments."""

    def __init__(self, panel: Panel, question: CallQuestion) -> None:
        self._panel, self._question = panel, question
        self.args: dict[str, Any] | None = None
        """None until they differ from the model's."""
        self.button = button(tr("Edit"), self._open, kind="flat", icon="edit")
        self.button.setToolTip(tr("Change the arguments before the call runs."))
        self.button.setEnabled(isinstance(question.args, dict))
        panel.edit_given.connect(self._take)

    def _open(self) -> None:
        args = self._question.args if self.args is None else self.args
        try:
            editor = ArgumentEditor(self._panel, self._question, args)
        except MihariError as error:
            self._panel.failed.emit(str(error))
        else:
            editor.applied.connect(self._panel.edit_given)
            editor.applied.connect(self._panel.save_edit_wanted)
            self._panel.save_edit_wanted.emit(args)
            editor.open()

    def _take(self, args: dict[str, Any]) -> None:
        self.args = None if args == self._question.args else args
        self._panel.edited.emit(self.args)


class ApprovalPanel(Panel):
    """Approves or denies a call: for how long, under which rule, and with which arguments."""

    def __init__(self, question: Approval) -> None:
        super().__init__()
        self._question = question
        self._edit = EditControl(self, question)
        self.edited.connect(self._follow_edit)
        durations = {"once": tr("Once"), "session": tr("This session")}
        if question.is_offer:  # One answer holds for the session, with no rule.
            durations = {"once": tr("This session")}
        self._duration = SegmentedButtons(durations | {"always": tr("Always for this agent")})
        self._duration.chosen.connect(self._show_duration)
        self.rule = RuleBox()
        self.rule.textChanged.connect(self._check_rule)
        self._meaning = Label(wrap=True)
        self._rule_part = QWidget()
        self._rule_part.setLayout(column(self.rule, self._meaning, spacing=4))
        allow = Label(tr("Allow"), tone="muted")
        self.fields.addLayout(row(allow, self._duration, STRETCH, self._edit.button))
        self.fields.addWidget(self._rule_part)
        if question.is_offer:  # The model never hears of the tool, so it needs no reason.
            self.add_no(tr("Deny"))
        else:
            self.add_deny(tr("Deny"))
        self._approve = self.add_button(tr("Approve"), self._approval, "primary")
        self._rule_part.hide()

    @property
    def _call(self) -> Subject:
        question = self._question
        if self._edit.args is None:
            return Subject(question.tool or "", question.args, question.folder, question.paths)
        return Subject(question.tool or "", self._edit.args, question.folder)

    def _approval(self) -> Reply:
        rule = None if self._duration.value == "once" else self.rule.rule().text
        always = self._duration.value == "always"
        return Reply("allow", args=self._edit.args, rule=rule, always=always)

    def _show_duration(self) -> None:
        once = self._duration.value == "once"
        if not once and not self.rule.text():
            self.rule.show_rule(offered_rule(replace(self._question, edit=self._edit.args)))
        self._rule_part.setVisible(not once)
        self._approve.setText(tr("Approve") if once else tr("Approve and save the rule"))
        self._check_rule()
        self.grew.emit()

    def _check_rule(self) -> None:
        try:
            (tone, text), usable = self._meaning_of(self.rule.rule()), True
        except MihariError as error:
            tone, text, usable = "danger", str(error), False
        self._meaning.setText(text)
        theme.restyle(self._meaning, tone=tone)
        self._approve.setEnabled(usable or self._duration.value == "once")

    def _meaning_of(self, rule: Rule) -> tuple[str, str]:
        if rule.arg is None and "*" in rule.tool:
            return "warning", tr("This rule lets every tool that it matches run without asking.")
        if rule.text == self._question.rule:
            return "muted", tr("Only calls with this very value will run unasked.")
        if self._question.why:
            return "warning", tr("Whatever this rule allows, a call like this one will still ask.")
        if self._edit.args is None and not rule.allows(self._call):
            return "warning", tr("This rule does not cover this call, so the same would ask again.")
        if rule.arg is None:
            return "muted", tr("This tool will run without asking, whatever its arguments.")
        if rule.text == suggest_rule(self._call.tool, self._call.args):
            return "muted", tr(
                "Only this very command will run unasked, whatever the other arguments."
            )
        return "muted", tr("Calls that match will run without asking. * stands for any text.")

    def _follow_edit(self) -> None:
        if not self.rule.is_edited():
            self.rule.clear()
        self._show_duration()


class InterruptPanel(Panel):
    """Answers an interrupt. LangChain's review of a call names the decisions that it takes."""

    def __init__(self, question: Interrupt) -> None:
        super().__init__()
        decisions = question.choices or ("approve", "reject")
        self._takes_approve = "approve" in decisions
        self._edit = EditControl(self, question)
        typed = QWidget()
        typed.setLayout(row(*self.text_answer(tr("Another answer, as text or JSON"), 1)))
        self._unedited_only = [typed]
        self.fields.addLayout(row(typed, self._edit.button))
        self._edit.button.setVisible("edit" in decisions)
        if "reject" in decisions:
            self.add_deny(tr("Deny"))
        if question.can_trust and self._takes_approve:
            self._unedited_only.append(self.add_trust())
        self._approve = self.add_button(
            tr("Approve"), lambda: Reply("allow", args=self._edit.args), "primary"
        )
        self.edited.connect(self._update_controls)
        self._update_controls()

    def _update_controls(self) -> None:
        """Disable trust and a typed answer after an edit, since they would run the original."""
        is_edited = self._edit.args is not None
        for control in self._unedited_only:
            control.setEnabled(not is_edited)
        self._approve.setEnabled(is_edited or self._takes_approve)
