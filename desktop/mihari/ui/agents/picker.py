"""Choosing an agent: a saved one, a recent one, a demo, a file or a command."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from mihari.agents import catalog, command_line, langgraph_project, source
from mihari.render import display
from mihari.session.summary import Summary
from mihari.ui.agents.form import AgentForm
from mihari.ui.dialogs.fields import FormRows, PathField, SuggestionBox
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.icons import themed_icon
from mihari.ui.widgets.layout import column, row
from mihari.ui.widgets.messages import ask_for_path
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import MihariError, tr

_MOST_RECENT = 8
_COMMAND = "command:"
"""The list's entry for a command that is typed."""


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
        self.command = LineEdit(placeholder=tr("As in: streamlit run app.py"))
        self.folder = PathField(tr("Where you would type it"))
        rows = FormRows()
        rows.add(tr("Command"), self.command)
        rows.add(tr("Working folder"), self.folder)
        self._command_rows = QWidget()
        self._command_rows.setLayout(rows)
        top = row(self.agents, browse, make)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._about, self.names, self._command_rows, spacing=6))
        recent = _recent(sessions)
        for spec, name in recent.items():
            self.agents.addItem(themed_icon("clock", "muted"), display.one_line(name), spec)
        for name in catalog.saved_names():
            if name not in recent:
                self.agents.addItem(themed_icon("file", "muted"), name, name)
        self.agents.addItem(themed_icon("terminal", "muted"), tr("A command…"), _COMMAND)
        for demo in catalog.demos():
            self.agents.addItem(
                themed_icon("play", "muted"), tr("{name} (demo)", name=demo.name), demo.spec
            )
        if self.agents.currentData() == _COMMAND:
            self.agents.setCurrentIndex(1)
        for field in (self.command, self.folder.edit):
            field.textChanged.connect(self.changed)
        self.agents.currentIndexChanged.connect(self._describe)
        self.names.editTextChanged.connect(self.changed)
        self._describe()

    def spec(self) -> str:
        """Raises `MihariError` for a command that can't be used."""
        name = self.names.text() if self._file else ""
        chosen = self.entry
        if chosen == _COMMAND:
            words, folder = command_line.split_command(self.command.text()), self.folder.path()
            if not folder:
                raise MihariError("Choose the folder in which the command runs.")
            return command_line.spec_of(words, Path(folder))
        return f"{chosen}:{name}" if name and name != tr("The whole script") else chosen

    @property
    def entry(self) -> str:
        """What is selected in the list, before any name or command is added to it."""
        return str(self.agents.currentData())

    def has_own_folder(self) -> bool:
        """Only a Python file works wherever it is told to."""
        return not re.search(r"(?i)\.py(:\w*)?$", self.entry) or self.entry.startswith("cd ")

    def choose(self, spec: str) -> None:
        """Select a saved agent by its name, or a file by its path."""
        if (at := self.agents.findData(spec)) >= 0:
            self.agents.removeItem(at)
        self.agents.insertItem(
            0, themed_icon("file", "muted"), display.one_line(Path(spec).name), spec
        )
        self.agents.setCurrentIndex(0)
        if spec.lower().endswith(".py") and self.names.count() > 1:
            self.names.setCurrentIndex(1)

    def _describe(self) -> None:
        spec = self.entry
        is_project = langgraph_project.split_spec(spec) == (spec, "")
        is_python = spec.lower().endswith(".py") and not command_line.split_spec(spec)
        self._file = spec if is_project or is_python else ""
        self.names.setVisible(bool(self._file))
        self._command_rows.setVisible(spec == _COMMAND)
        self.names.clear()
        about = {
            demo.spec: tr("{about} It runs on a scripted model.", about=demo.description)
            for demo in catalog.demos()
        }.get(spec, tr("A saved agent.") if spec in catalog.saved_names() else spec)
        if is_python:
            self.names.addItems([tr("The whole script"), *source.likely_agents(Path(spec))])
            about = tr("Run {file} as a script, or name an agent or a function in it:", file=spec)
        elif is_project:
            with contextlib.suppress(MihariError):  # Starting it reports this.
                self.names.addItems(list(langgraph_project.read_project(Path(spec)).graphs))
            about = tr("Run this graph of {file}:", file=spec)
        elif spec == _COMMAND:
            about = tr("Every Python that the command starts is supervised.")
            self.command.setFocus()
        self._about.setText(display.visible(about))
        self.changed.emit()

    def _browse(self) -> None:
        ask_for_path(
            self,
            tr("Choose an agent"),
            "",
            self.choose,
            tr("Agents") + " (*.py *.toml langgraph*.json)",
        )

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
