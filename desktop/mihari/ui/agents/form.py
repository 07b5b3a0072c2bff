"""The New Agent dialog: a name, limits, and either a model with tools or the user's own code."""

from pathlib import Path

import msgspec
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QGridLayout, QSizePolicy, QWidget

from mihari.agents import source
from mihari.agents.definition import Definition, ToolName
from mihari.agents.saving import save_agent
from mihari.ui import background
from mihari.ui.agents.model_fields import ModelFields
from mihari.ui.dialogs.fields import FormRows, PathField, SuggestionBox
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import Label, LineEdit, TextEdit
from mihari.words import MihariError, tr


class AgentForm(FormDialog):
    saved = Signal(str)
    """The name by which the new agent can be run."""
    confirms_discard = True

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, tr("New agent"), tr("Save"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)  # A model may still answer.
        self.name = LineEdit()
        self.without_code = button(tr("A model and tools"), icon="sliders")
        self.with_code = button(tr("My own code"), icon="terminal")
        self.model_page = ModelPage()
        self.code_page = CodePage()
        self.folder = PathField("")
        self.max_iterations = LineEdit(placeholder=tr("Default"))
        self.max_cost = LineEdit(placeholder=tr("Default"))
        self._lay_out()

        kinds = QButtonGroup(self)
        for kind in (self.without_code, self.with_code):
            kind.setCheckable(True)
            kinds.addButton(kind)
        self.without_code.setChecked(True)
        self.with_code.toggled.connect(self._show_page)
        self._show_page()
        self.name.setFocus()

    def _lay_out(self) -> None:
        top, bottom = FormRows(), FormRows()
        top.add(tr("Name"), self.name)
        top.add(tr("Made from"), row(self.without_code, self.with_code))
        bottom.add(tr("Working folder"), self.folder)
        limits = row()
        for edit, unit in (
            (self.max_iterations, tr("iterations a prompt")),
            (self.max_cost, tr("dollars a session")),
        ):
            edit.setAccessibleName(unit)
            edit.setAlignment(Qt.AlignmentFlag.AlignRight)
            edit.setFixedWidth(self.fontMetrics().height() * 5)
            limits.addLayout(row(edit, Label(unit, tone="muted"), STRETCH))
        bottom.add(tr("Limits"), limits)
        self.lay_out(2, top, 4, self.model_page, self.code_page, bottom, width=35)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.model_page.model.list_models()

    def done(self, result: int) -> None:
        self.model_page.model.cancel_requests()
        super().done(result)

    def _show_page(self) -> None:
        code = self.with_code.isChecked()
        self.model_page.setVisible(not code)
        self.code_page.setVisible(code)
        hint = tr("Beside the file") if code else tr("The folder that its tools work in")
        self.folder.edit.setPlaceholderText(hint)
        self.problem.hide()

    def definition(self) -> Definition:
        page = self.code_page if self.with_code.isChecked() else self.model_page
        return msgspec.structs.replace(
            page.definition(),
            folder=self.folder.path(),
            max_iterations=self.max_iterations.text().strip() or None,
            max_cost=self.max_cost.text().strip() or None,
        )

    async def perform(self) -> bool:
        name = self.name.text().strip()
        key = "" if self.with_code.isChecked() else self.model_page.model.typed_key()
        await background.call(save_agent, name, self.definition(), key)
        self.saved.emit(name)
        return True


def _tool_choices() -> dict[tuple[ToolName, ...], str]:
    return {
        ("list_files", "read"): tr("Read files"),
        ("write", "edit"): tr("Write files"),
        ("shell",): tr("Run commands"),
        ("web_fetch",): tr("Fetch web pages"),
        ("python_repl",): tr("Run Python"),
        ("handoff_to_user",): tr("Ask me questions"),
    }


class ModelPage(QWidget):
    """The fields of an agent without code: a model, instructions and tools."""

    def __init__(self) -> None:
        super().__init__()
        self.model = ModelFields()
        self.instructions = TextEdit(placeholder=tr("What it is for, and how it should work"))
        self.instructions.setFixedHeight(self.fontMetrics().lineSpacing() * 4 + 8)
        self.instructions.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.tools = {names: QCheckBox(text) for names, text in _tool_choices().items()}
        self.tools["list_files", "read"].setChecked(True)
        self.servers = PathField(tr("A JSON file with mcpServers (optional)"), "*.json")

        grid = QGridLayout()
        grid.setContentsMargins(0, 6, 0, 6)
        grid.setVerticalSpacing(8)
        for index, box in enumerate(self.tools.values()):
            grid.addWidget(box, *divmod(index, 3))
        note = tr("Mihari asks before a tool runs, unless it only reads in the working folder.")
        grid.addWidget(Label(note, tone="muted", wrap=True), 2, 0, 1, 3)
        rows = FormRows()
        rows.add(tr("Instructions"), self.instructions)
        rows.add(tr("Tools"), grid)
        rows.add(tr("MCP servers"), self.servers)
        self.setLayout(column(self.model, rows, spacing=16))

    def definition(self) -> Definition:
        tools = [name for names, box in self.tools.items() if box.isChecked() for name in names]
        return Definition(
            **self.model.values(),
            system_prompt=self.instructions.text().strip() or None,
            tools=tuple(tools) or None,
            mcp_servers=self.servers.path(),
        )


class CodePage(QWidget):
    """The fields of an agent that the user wrote."""

    def __init__(self) -> None:
        super().__init__()
        self.file = PathField("agent.py", "*.py")
        self.attribute = SuggestionBox()
        self.attribute.edit.setPlaceholderText(tr("None: run the whole file as a script"))
        self.python = PathField(tr("A .venv near the file, else Mihari's own"), "*")
        rows = FormRows()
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
