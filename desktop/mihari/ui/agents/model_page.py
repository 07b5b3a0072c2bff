"""An agent without code: a model, instructions and tools."""

from PySide6.QtWidgets import QCheckBox, QGridLayout, QSizePolicy, QWidget

from mihari.agents.definition import Definition, ToolName
from mihari.ui.agents.model_fields import ModelFields
from mihari.ui.dialogs.fields import PathField, Rows
from mihari.ui.widgets.controls import column
from mihari.ui.widgets.text import Label, TextEdit
from mihari.words import tr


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
        rows = Rows()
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
