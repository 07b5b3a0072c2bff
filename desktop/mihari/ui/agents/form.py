"""The dialog itself: a name, one of two pages, and limits."""

import msgspec
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QWidget

from mihari.agents.definition import Definition
from mihari.agents.saving import save_agent
from mihari.ui import background
from mihari.ui.agents.code_page import CodePage
from mihari.ui.agents.model_page import ModelPage
from mihari.ui.dialogs.fields import PathField, Rows
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.widgets.controls import STRETCH, button, row
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import tr


class AgentForm(FormDialog):
    saved = Signal(str)
    """The name by which the new agent can be run."""
    guards_typing = True

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, tr("New agent"), tr("Save"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)  # A model may yet answer.
        self.name = LineEdit()
        self.without_code = button(tr("A model and tools"), sign="sliders")
        self.with_code = button(tr("My own code"), sign="terminal")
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
        top, bottom = Rows(), Rows()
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
        self.model_page.model.abandon()
        super().done(result)

    def _show_page(self) -> None:
        code = self.with_code.isChecked()
        self.model_page.setVisible(not code)
        self.code_page.setVisible(code)
        hint = tr("Beside the file") if code else tr("Where its tools work")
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
