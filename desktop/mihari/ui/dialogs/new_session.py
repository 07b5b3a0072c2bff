"""The dialog that starts a session: an agent, a prompt, and the rest under a fold."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mihari.agents import catalog
from mihari.session.options import Choices
from mihari.session.store import Store
from mihari.session.summary import Summary
from mihari.supervisor import prepare
from mihari.ui import background
from mihari.ui.agent_form.fields import PathField, Rows
from mihari.ui.dialogs.agent_picker import AgentPicker
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.dialogs.limits import LimitFields
from mihari.ui.icons import icon
from mihari.ui.intents import Intents
from mihari.ui.parts import STRETCH, button, column, row
from mihari.ui.plain import Label, LineEdit, TextEdit
from mihari.words import MihariError, tr


class NewSessionDialog(FormDialog):
    def __init__(self, parent: QWidget, intents: Intents, store: Store, known: Iterable[Summary]):
        super().__init__(parent, tr("New session"), tr("Start"))
        self._intents, self._store = intents, store
        self._suggested = ""
        self.picker = AgentPicker(known)
        self.prompt = TextEdit(placeholder=tr("What should the agent do? Ctrl+Enter starts it."))
        self.prompt.setAccessibleName(tr("Prompt"))
        self.more = MoreOptions()
        self.fold = button(tr("More options"), kind="flat", sign="chevron-right")
        self.fold.clicked.connect(lambda: self._unfold(self.more.isHidden()))
        self._unfold(False)
        self.lay_out(2, self.picker, self.prompt, row(self.fold, STRETCH), self.more, width=36)
        self.picker.changed.connect(self._suggest_prompt)
        self.prompt.submitted.connect(self.submit)
        self._suggest_prompt()
        self.prompt.setFocus()

    async def perform(self) -> bool:
        folder = self.more.folder.path()
        request = await background.call(
            prepare.new_session,
            self._store,
            self.picker.spec(),
            self.prompt.text(),
            args=self.more.arguments(),
            choices=self.more.choices(),
            python=self.more.interpreter(),
            folder=Path(folder) if folder else None,
        )
        return await self._intents.start(request, self)

    def _unfold(self, shown: bool) -> None:
        self.more.setVisible(shown)
        self.fold.setIcon(icon("chevron-down" if shown else "chevron-right", "muted"))
        self.prompt.setFixedHeight(self.fontMetrics().height() * (2 if shown else 7) + 14)

    def _suggest_prompt(self) -> None:
        """A demo brings its own prompt, which never replaces one that was typed."""
        prompts = {demo.spec: demo.prompt for demo in catalog.demos()}
        if self.prompt.text() in ("", self._suggested):
            self._suggested = prompts.get(self.picker.spec(), "")
            self.prompt.setPlainText(self._suggested)


class MoreOptions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.args = LineEdit(placeholder=tr("For a script, as in: --task {prompt}"))
        self.folder = PathField(tr("Beside the agent's file"))
        self.python = PathField(tr("The project's .venv, or else Mihari's own"), "*")
        self.rules = {name: TextEdit() for name in ("allow", "ask", "deny")}
        self.limits = LimitFields(columns=4)
        rows = Rows()
        rows.add(tr("Arguments"), self.args)
        rows.add(tr("Working folder"), self.folder)
        rows.add(tr("Python"), self.python)
        rules = row()
        names = (tr("Allow"), tr("Always ask"), tr("Deny"))
        for name, edit in zip(names, self.rules.values(), strict=True):
            edit.setAccessibleName(name)
            edit.setPlaceholderText(tr("One rule a line"))
            edit.setFixedSize(self.fontMetrics().height() * 12 - 4, self.fontMetrics().height() * 3)
            rules.addLayout(column(Label(name, tone="muted"), edit, spacing=4))
        self.setLayout(column(rows, rules, self.limits))

    def interpreter(self) -> str | None:
        return self.python.edit.text().strip().strip('"') or None

    def arguments(self) -> list[str]:
        words = shlex.shlex(self.args.text(), posix=True)
        words.whitespace_split, words.commenters = True, ""
        if sys.platform == "win32":
            words.escape = ""
        try:
            return list(words)
        except ValueError:
            raise MihariError("The arguments have a quotation mark that is not closed.") from None

    def choices(self) -> Choices:
        rules = {
            name: [line.strip() for line in edit.text().splitlines() if line.strip()]
            for name, edit in self.rules.items()
        }
        return {name: lines for name, lines in rules.items() if lines} | self.limits.typed()
