"""The controls for an approval: for how long, under which rule, and with which arguments."""

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from mihari.guard.rules import Rule, offered_rule, suggest_rule
from mihari.guard.subject import Subject
from mihari.session.question import Approval, Reply
from mihari.ui.questions.argument_editor import Editing
from mihari.ui.questions.panel import Panel
from mihari.ui.rules.rule_box import RuleBox
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import STRETCH, column, row
from mihari.ui.widgets.segments import Segments
from mihari.ui.widgets.text import Label
from mihari.words import MihariError, tr


class ApprovalPanel(Panel):
    def __init__(self, question: Approval) -> None:
        super().__init__()
        self._question = question
        self._editing = Editing(self, question)
        self.edited.connect(self._follow_edit)
        self._span = Segments(
            {
                "once": tr("Once"),
                "session": tr("This session"),
                "always": tr("Always for this agent"),
            }
        )
        self._span.chosen.connect(self._show_span)
        self.rule = RuleBox()
        self.rule.textChanged.connect(self._check_rule)
        self._meaning = Label(wrap=True)
        self._rule_part = QWidget()
        self._rule_part.setLayout(column(self.rule, self._meaning, spacing=4))
        allow = Label(tr("Allow"), tone="muted")
        self.fields.addLayout(row(allow, self._span, STRETCH, self._editing.button))
        self.fields.addWidget(self._rule_part)
        self.add_deny(tr("Deny"))
        self._approve = self.add_button(tr("Approve"), self._approval, "primary")
        self._rule_part.hide()

    @property
    def _call(self) -> Subject:
        question = self._question
        if self._editing.args is None:
            return Subject(question.tool or "", question.args, question.folder, question.paths)
        return Subject(question.tool or "", self._editing.args, question.folder)

    def _approval(self) -> Reply:
        rule = None if self._span.value == "once" else self.rule.rule().text
        always = self._span.value == "always"
        return Reply("allow", args=self._editing.args, rule=rule, always=always)

    def _show_span(self) -> None:
        once = self._span.value == "once"
        if not once and not self.rule.text():
            self.rule.show_rule(offered_rule(replace(self._question, edit=self._editing.args)))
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
        self._approve.setEnabled(usable or self._span.value == "once")

    def _meaning_of(self, rule: Rule) -> tuple[str, str]:
        if rule.arg is None and "*" in rule.tool:
            return "warning", tr("This rule lets every tool that it matches run without asking.")
        if rule.text == self._question.rule:
            return "muted", tr("Only calls with this very value will run unasked.")
        if self._question.why:
            return "warning", tr("Whatever this rule allows, a call like this one will still ask.")
        if self._editing.args is None and not rule.allows(self._call):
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
        self._show_span()
