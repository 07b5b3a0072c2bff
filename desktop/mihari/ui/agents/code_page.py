"""An agent that the person wrote."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from mihari.agents import source
from mihari.agents.definition import Definition
from mihari.ui.dialogs.fields import PathField, Rows, Suggestions
from mihari.words import MihariError, tr


class CodePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.file = PathField("agent.py", "*.py")
        self.attribute = Suggestions()
        self.attribute.edit.setPlaceholderText(tr("None: run the whole file as a script"))
        self.python = PathField(tr("A .venv near the file, else Mihari's own"), "*")
        rows = Rows()
        rows.add(tr("File"), self.file)
        rows.add(tr("Agent in it"), self.attribute)
        rows.add("Python", self.python)
        self.setLayout(rows)
        self.file.edit.textChanged.connect(self._suggest_agents)

    def definition(self) -> Definition:
        if not (file := self.file.path()):
            raise MihariError("Choose the agent's Python file.")
        name = self.attribute.text()
        return Definition(source=f"{file}:{name}" if name else file, python=self.python.path())

    def _suggest_agents(self) -> None:
        file = self.file.path() or ""
        self.attribute.clear()
        if file.lower().endswith(".py"):
            self.attribute.addItems(source.likely_agents(Path(file)))
            self.attribute.setCurrentIndex(-1)  # Loading by name would skip the file's own loop.
