"""The dialog that lists, adds, edits and revokes the rules of an agent or a session."""

from collections.abc import Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget
from shiboken6 import isValid

from mihari import client
from mihari.agents import remembered
from mihari.client import Rules
from mihari.guard.policy import RuleSet
from mihari.guard.spelling import misspelt_tools
from mihari.render.display import one_line
from mihari.render.parts import single_line
from mihari.session import journal
from mihari.session.options import AgentRef, Options
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.dialogs.cards import CardList, framed
from mihari.ui.dialogs.framed import FramedDialog
from mihari.ui.rules.rule_box import RuleBox, action_titles
from mihari.ui.rules.tools_dialog import ToolsDialog
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import SegmentedButtons, button, icon_button
from mihari.ui.widgets.icons import themed_icon
from mihari.ui.widgets.layout import STRETCH, row
from mihari.ui.widgets.messages import finished
from mihari.ui.widgets.text import Label
from mihari.ui.widgets.text_view import TextBlock, text_view
from mihari.words import MihariError, Words, tr

_TONES = {"deny": "danger", "ask": "warning", "allow": "ok"}


@dataclass(frozen=True)
class AgentRules:
    """The rules remembered for an agent. Each method blocks briefly."""

    store: Store
    spec: str

    def read(self) -> RuleSet:
        return remembered.load(self.spec)

    def change(self, add: Rules, revoke: Rules) -> Future[None]:
        return client.change_agent_rules(self.store, self.spec, add, revoke)


@dataclass(frozen=True)
class SessionRules:
    """The rules of one session. Each method blocks briefly."""

    store: Store
    id: str

    def read(self) -> RuleSet:
        return journal.load(self.store.root / self.id, rows=False).options

    def change(self, add: Rules, revoke: Rules) -> Future[None]:
        return client.change_session(self.store.root / self.id, add, revoke)


RuleScope = AgentRules | SessionRules


def _spelling_warnings(rules: RuleSet, session: Path) -> list[Words]:
    """A warning for each rule that seems to misspell one of this session's tools."""
    options = Options(allow=tuple(rules.allow), ask=tuple(rules.ask), deny=tuple(rules.deny))
    return misspelt_tools(options, set(), set(journal.load(session, rows=False).tools))


class RulesDialog(FramedDialog):
    def __init__(
        self, parent: QWidget, watcher: SessionWatcher, first: AgentRef | None = None
    ) -> None:
        """`first` is the agent whose rules it opens with."""
        hint = tr("The strictest rule that matches wins. With none, Mihari asks.")
        super().__init__(parent, "shield", tr("Rules"), hint)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window, self._watcher = parent.window(), watcher
        self._scopes: list[RuleScope] = []
        self._replacing: Rules = {}
        self.scope_box = QComboBox(minimumContentsLength=30)
        self.scope_box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.scope_box.setAccessibleName(tr("Agent or session"))
        self.head.addWidget(self.scope_box, alignment=Qt.AlignmentFlag.AlignTop)
        self.action, self.rule = SegmentedButtons(action_titles()), RuleBox()
        self.rule.submitted.connect(self._save)
        self._add = button(tr("Add"), self._save, kind="primary")
        self._cancel = button(tr("Cancel"), self._stop_editing)
        self._form = QWidget()
        self._form.setLayout(row(self.action, self.rule, self._cancel, self._add))
        self._all_tools = button(
            tr("All tools…"), lambda: self._spawn(self._open_tools_dialog()), icon="sliders"
        )
        self.spelling_warning = Label(tone="warning", wrap=True, selectable=True)
        self.limits = Label(tone="muted", wrap=True)
        self._reset = button(tr("Reset"), lambda: self._spawn(self._reset_limits()))
        limits = row(self.limits, self._reset)
        limits.setStretch(0, 1)
        self.foot.addLayout(limits)
        self.foot.addWidget(self.spelling_warning)
        self.foot.addWidget(self._form)
        self.foot.addLayout(row(self._all_tools, STRETCH, button(tr("Close"), self.reject)))
        self.resize(820, 540)
        self._list_scopes(first)
        self.scope_box.currentIndexChanged.connect(self._show_scope)
        self._show_scope()

    @property
    def _scope(self) -> RuleScope:
        return self._scopes[self.scope_box.currentIndex()]

    def _list_scopes(self, first: AgentRef | None) -> None:
        store = self._watcher.store
        sessions = sorted(self._watcher.summaries.values(), key=lambda each: -each.updated)
        names = {each.agent: each.name for each in sessions if each.agent}
        try:
            saved = [
                each.agent for each in remembered.load_all() if each.allow + each.ask + each.deny
            ]
        except MihariError as error:
            saved = []
            self.show_problem(str(error))
        shown = {first.spec: first.name} if first and first.spec else {}
        names |= shown
        for spec in dict.fromkeys([*shown, *saved, *names]):
            name = one_line(names.get(spec) or PurePath(spec).name, 60)
            self._scopes.append(AgentRules(store, spec))
            self.scope_box.addItem(themed_icon("file", "muted"), tr("Agent: {name}", name=name))
        for each in sessions:
            if each.live or each.questions:
                name = f"{one_line(each.title or each.prompt or each.name, 40)} · {each.id}"
                self._scopes.append(SessionRules(store, each.id))
                self.scope_box.addItem(
                    themed_icon("running", "muted"), tr("Session: {name}", name=name)
                )

    def _show_scope(self) -> None:
        self._stop_editing()
        for part in (self.spelling_warning, self.limits, self._reset):
            part.hide()
        self.scope_box.setVisible(bool(self._scopes))
        self._form.setEnabled(bool(self._scopes))
        self._all_tools.setEnabled(bool(self._scopes and self._session_with_tools()))
        if self._scopes:
            self._about, self._cards = TextBlock("", color="muted"), CardList(self._rule_card, 6)
            self._no_rules = framed(Label(tr("No rules yet."), tone="muted"))
            self.body.fill([self._about, self._cards, self._no_rules], spacing=6)
            self._no_rules.hide()
            self._spawn(self._show_rules())
        else:
            text = tr("No rules yet. Run an agent, and what you choose to remember is listed here.")
            self.body.fill([Label(text, tone="muted", wrap=True)])

    async def _show_rules(self) -> None:
        scope = self._scope
        rules = await background.call(scope.read)
        if not isValid(self) or scope != self._scope:
            return
        about = tr("For this session alone. Its agent's remembered rules apply as well.")
        if isinstance(scope, AgentRules):
            about = tr("For every session of {agent}", agent=one_line(scope.spec, 1000))
        listed = [(action, rule) for action in _TONES for rule in getattr(rules, action)]
        self._about.show_text(about)
        self._cards.show_cards(listed)
        self._cards.setVisible(bool(listed))
        self._no_rules.setVisible(not listed)
        raised = rules.limits if isinstance(rules, remembered.Remembered) else {}
        named = ", ".join(f"{name} = {value:,}" for name, value in raised.items())
        self.limits.setText(tr("Limits that you raised for it: {limits}", limits=named))
        for part in (self.limits, self._reset):
            part.setVisible(bool(raised))
        self._spawn(self._check_spelling(scope, rules))

    async def _reset_limits(self) -> None:
        if isinstance(scope := self._scope, AgentRules):
            await background.call(remembered.change, scope.spec, limits={})
            await self._show_rules()

    async def _check_spelling(self, scope: RuleScope, rules: RuleSet) -> None:
        if not isValid(self):
            return
        session = scope.id if isinstance(scope, SessionRules) else self._session_with_tools()
        if not session:
            return
        warnings = await background.call(_spelling_warnings, rules, self._watcher.folder(session))
        if isValid(self) and scope == self._scope:
            self.spelling_warning.setText(
                "\n".join(one_line(str(each), 200) for each in warnings[:5])
            )
            self.spelling_warning.setVisible(bool(warnings))

    def _rule_card(self, listed: tuple[str, str]) -> QWidget:
        action, rule = listed
        name = Label(action_titles()[action], tone=_TONES[action], kind="heading")
        name.setMinimumWidth(56)
        text = text_view(single_line(rule), theme.mono_font())
        edit = icon_button("edit", tr("Edit"), lambda: self._edit(action, rule))
        revoke = icon_button(
            "trash", tr("Revoke"), lambda: self._spawn(self._change({}, {action: [rule]}))
        )
        line = row(name, text, edit, revoke, spacing=4)
        line.setAlignment(text, Qt.AlignmentFlag.AlignVCenter)
        card = framed(line, padding=3)
        card.setAccessibleName(rule)
        return card

    def _edit(self, action: str, rule: str) -> None:
        self._replacing = {action: [rule]}
        self.action.choose(action)
        self.rule.show_rule(rule)
        self.rule.setFocus()
        self._add.setText(tr("Save"))
        self._cancel.show()

    def _stop_editing(self) -> None:
        self._replacing = {}
        self.rule.show_rule("")
        self._add.setText(tr("Add"))
        self._cancel.hide()

    def _save(self) -> None:
        async def save() -> None:
            await self._change({self.action.value: [self.rule.rule().text]}, self._replacing)
            if isValid(self):
                self._stop_editing()

        self._spawn(save())

    async def _change(self, add: Rules, revoke: Rules) -> None:
        self.show_problem("")
        await self._take_effect(await background.call(self._scope.change, add, revoke))

    async def _take_effect(self, reconsidering: Future[None]) -> None:
        background.spawn(self._window, background.result(reconsidering))
        if isValid(self):
            await self._show_rules()

    def _session_with_tools(self) -> str | None:
        """The agent's latest session that got as far as the model."""
        spec = self._scope.spec if isinstance(self._scope, AgentRules) else None
        known = [s for s in self._watcher.summaries.values() if s.agent == spec and s.iterations]
        return max(known, key=lambda each: each.created).id if known else None

    async def _open_tools_dialog(self) -> None:
        folder = self._watcher.folder(self._session_with_tools() or "")
        session = await background.call(journal.load, folder, rows=False)
        if isValid(self) and await finished(
            tools := ToolsDialog(self, self._watcher.store, session)
        ):
            await self._take_effect(tools.reconsidering)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        async def attempt() -> None:
            try:
                await work
            except MihariError as error:
                if not isValid(self):
                    raise
                self.show_problem(str(error))

        background.spawn(self._window, attempt())
