"""Choosing an agent: a saved one, a recent one, a demo or a file."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from mihari.agents import catalog, source
from mihari.render import display
from mihari.session.summary import Summary
from mihari.ui.agents.form import AgentForm
from mihari.ui.dialogs.fields import SuggestionBox
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.icons import themed_icon
from mihari.ui.widgets.layout import column, row
from mihari.ui.widgets.messages import ask_for_path
from mihari.ui.widgets.text import Label
from mihari.words import tr

_MOST_RECENT = 8


class AgentPicker(QWidget):
    changed = Signal()

    def __init__(self, sessions: Iterable[Summary]) -> None:
        super().__init__()
        self._file = ""
        self.agents = QComboBox()
        self.agents.setAccessibleName(tr("Agent"))
        self.agents.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.agents.setMaxVisibleItems(20)
        self.names = SuggestionBox()
        self.names.setAccessibleName(tr("What to run in the file"))
        self._about = Label(tone="muted", wrap=True)
        browse = button(tr("Choose File…"), self._browse, icon="folder")
        make = button(tr("New Agent…"), self._make, icon="plus")
        top = row(self.agents, browse, make)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._about, self.names, spacing=6))
        recent = _recent(sessions)
        for spec, name in recent.items():
            self.agents.addItem(themed_icon("clock", "muted"), display.one_line(name), spec)
        for name in catalog.saved_names():
            if name not in recent:
                self.agents.addItem(themed_icon("file", "muted"), name, name)
        for demo in catalog.demos():
            self.agents.addItem(
                themed_icon("play", "muted"), tr("{name} (demo)", name=demo.name), demo.spec
            )
        self.agents.currentIndexChanged.connect(self._describe)
        self.names.editTextChanged.connect(self.changed)
        self._describe()

    def spec(self) -> str:
        name = self.names.text() if self._file else ""
        chosen: str = self.agents.currentData()
        return f"{chosen}:{name}" if name and name != tr("The whole script") else chosen

    def is_definition(self) -> bool:
        spec = self.spec()
        return spec.lower().endswith(".toml") or catalog.definition_named(spec) is not None

    def choose(self, spec: str) -> None:
        """Select a saved agent by its name, or a file by its path."""
        if (at := self.agents.findData(spec)) >= 0:
            self.agents.removeItem(at)
        self.agents.insertItem(
            0, themed_icon("file", "muted"), display.one_line(Path(spec).name), spec
        )
        self.agents.setCurrentIndex(0)
        if self._file and self.names.count() > 1:
            self.names.setCurrentIndex(1)

    def _describe(self) -> None:
        spec: str = self.agents.currentData()
        self._file = spec if spec.lower().endswith(".py") else ""
        self.names.setVisible(bool(self._file))
        about = {
            demo.spec: tr("{about} It runs on a scripted model.", about=demo.description)
            for demo in catalog.demos()
        }.get(spec, tr("A saved agent.") if spec in catalog.saved_names() else spec)
        if self._file:
            self.names.clear()
            self.names.addItems([tr("The whole script"), *source.likely_agents(Path(spec))])
            about = tr("Run {file} as a script, or name an agent or a function in it:", file=spec)
        self._about.setText(display.visible(about))
        self.changed.emit()

    def _browse(self) -> None:
        ask_for_path(self, tr("Choose an agent"), "", self.choose, tr("Agents") + " (*.py *.toml)")

    def _make(self) -> None:
        form = AgentForm(self)
        form.saved.connect(self.choose)
        form.open()


def _recent(sessions: Iterable[Summary]) -> dict[str, str]:
    """Recent agents' names by spec, the latest first, without demos and deleted agents."""
    saved = {str(catalog.saved_file(name)): name for name in catalog.saved_names()}
    left_out = ("demo:", str(catalog.saved_folder()))
    recent: dict[str, str] = {}
    for session in sorted(sessions, key=lambda each: each.created, reverse=True):
        if len(recent) == _MOST_RECENT:
            break
        if name := saved.get(session.agent):
            recent.setdefault(name, name)
        elif session.agent and not session.agent.startswith(left_out):
            recent.setdefault(session.agent, session.name)
    return recent
