"""The dialog that starts a session: an agent, a prompt, and folded options."""

import contextlib

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from mihari.agents import catalog
from mihari.agents.command_line import split_words
from mihari.agents.resolve import resolve
from mihari.render.coverage import python_choice
from mihari.supervisor import prepare
from mihari.ui import background
from mihari.ui.agents.picker import AgentPicker
from mihari.ui.agents.run_options import RunOptions
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.session.controller import SessionController
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.layout import STRETCH, row
from mihari.ui.widgets.text import ElidedLabel, TextEdit
from mihari.words import MihariError, tr


class NewSessionDialog(FormDialog):
    confirms_discard = True

    def __init__(self, parent: QWidget, sessions: SessionController, watcher: SessionWatcher):
        super().__init__(parent, tr("New session"), tr("Start"))
        self._sessions, self._store = sessions, watcher.store
        self._suggested = ""
        self._previews = 0
        self.picker = AgentPicker(watcher.own_summaries())
        self.prompt = TextEdit(placeholder=tr("What should the agent do? Ctrl+Enter starts it."))
        self.prompt.setAccessibleName(tr("Prompt"))
        self.more = RunOptions(tr("More options"), self.picker)
        self.more.unfolded.connect(self._make_room)
        self._make_room(False)
        self.python = ElidedLabel(tone="muted")
        fold = row(self.more.fold, STRETCH)
        self.lay_out(2, self.picker, self.python, self.prompt, fold, self.more, width=36)
        self._typing_pause = QTimer(self, singleShot=True, interval=150)
        self._typing_pause.timeout.connect(lambda: background.spawn(self, self._preview()))
        for changed in (self.picker.changed, self.more.launch_changed):
            changed.connect(self._typing_pause.start)
            changed.connect(self.problem.hide)
        self._typing_pause.start()
        self.picker.changed.connect(self._suggest_prompt)
        self.prompt.submitted.connect(self.submit)
        self._suggest_prompt()
        self.prompt.setFocus()

    async def perform(self) -> bool:
        spec, prompt, more = self.picker.spec(), self.prompt.text(), self.more.typed()
        request = await background.call(prepare.new_session, self._store, spec, prompt, **more)
        return await self._sessions.start(request, self)

    async def _preview(self) -> None:
        """Show which Python would run the agent, and whether a prompt would reach it."""
        self._previews += 1
        mine, agent = self._previews, None
        with contextlib.suppress(MihariError):  # Starting it reports this.
            spec, args = self.picker.spec(), split_words(self.more.args.text())
            python = self.more.python.typed() or None
            agent = (await background.call(resolve, spec, args, python)).agent
        if mine != self._previews or not isValid(self):
            return
        choice = python_choice(agent) if agent and agent.python_from else ""
        self.python.set_text(choice and f"Python: {choice}")
        takes_prompt = agent is None or prepare.takes_prompt(agent)
        self.prompt.setEnabled(takes_prompt or bool(self.prompt.text()))
        self.prompt.setPlaceholderText(
            tr("What should the agent do? Ctrl+Enter starts it.")
            if takes_prompt
            else tr("It takes no prompt, unless {prompt} stands among its arguments.")
        )

    def _make_room(self, for_more: bool) -> None:
        self.prompt.setFixedHeight(self.fontMetrics().height() * (2 if for_more else 7) + 14)

    def _suggest_prompt(self) -> None:
        """Fill in a demo's own prompt, unless one was typed."""
        prompts = {demo.spec: demo.prompt for demo in catalog.demos()}
        if self.prompt.text() in ("", self._suggested):
            self._suggested = prompts.get(self.picker.entry, "")
            self.prompt.setPlainText(self._suggested)
