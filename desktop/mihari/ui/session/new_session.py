"""The dialog that starts a session: an agent, a prompt, and folded options."""

from PySide6.QtWidgets import QWidget

from mihari.agents import catalog
from mihari.supervisor import prepare
from mihari.ui import background
from mihari.ui.agents.picker import AgentPicker
from mihari.ui.agents.run_options import RunOptions
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.session.controller import SessionController
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.layout import STRETCH, row
from mihari.ui.widgets.text import TextEdit
from mihari.words import tr


class NewSessionDialog(FormDialog):
    confirms_discard = True

    def __init__(self, parent: QWidget, sessions: SessionController, watcher: SessionWatcher):
        super().__init__(parent, tr("New session"), tr("Start"))
        self._sessions, self._store = sessions, watcher.store
        self._suggested = ""
        self.picker = AgentPicker(watcher.own_summaries())
        self.prompt = TextEdit(placeholder=tr("What should the agent do? Ctrl+Enter starts it."))
        self.prompt.setAccessibleName(tr("Prompt"))
        self.more = RunOptions(tr("More options"), self.picker)
        self.more.unfolded.connect(self._make_room)
        self._make_room(False)
        self.lay_out(2, self.picker, self.prompt, row(self.more.fold, STRETCH), self.more, width=36)
        self.picker.changed.connect(self._suggest_prompt)
        self.prompt.submitted.connect(self.submit)
        self._suggest_prompt()
        self.prompt.setFocus()

    async def perform(self) -> bool:
        spec, prompt, more = self.picker.spec(), self.prompt.text(), self.more.typed()
        request = await background.call(prepare.new_session, self._store, spec, prompt, **more)
        return await self._sessions.start(request, self)

    def _make_room(self, for_more: bool) -> None:
        self.prompt.setFixedHeight(self.fontMetrics().height() * (2 if for_more else 7) + 14)

    def _suggest_prompt(self) -> None:
        """Fill in a demo's own prompt, unless one was typed."""
        prompts = {demo.spec: demo.prompt for demo in catalog.demos()}
        if self.prompt.text() in ("", self._suggested):
            self._suggested = prompts.get(self.picker.spec(), "")
            self.prompt.setPlainText(self._suggested)
