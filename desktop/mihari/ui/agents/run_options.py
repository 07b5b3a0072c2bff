"""The folded options of a new session or batch: how the agent runs, its rules and its limits."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mihari.agents.command_line import split_words
from mihari.session.options import Choices
from mihari.ui.agents.picker import AgentPicker
from mihari.ui.dialogs.fields import FormRows, PathField
from mihari.ui.dialogs.limits import LimitFields
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.icons import themed_icon
from mihari.ui.widgets.layout import column, row
from mihari.ui.widgets.text import Label, LineEdit, TextEdit
from mihari.words import tr


class RunOptions(QWidget):
    """Hidden until the button `fold` is clicked. The dialog lays that button out."""

    unfolded = Signal(bool)
    launch_changed = Signal()

    def __init__(self, title: str, picker: AgentPicker) -> None:
        super().__init__()
        self._picker = picker
        self.fold = button(title, self._toggle, kind="flat", icon="chevron-right")
        self.args = LineEdit(placeholder=tr("For a script, as in: --task {prompt}"))
        self.folder = PathField("")
        self.python = PathField(tr("The project's environment, or else Mihari's own"), "*")
        self.rules = {name: TextEdit() for name in ("allow", "ask", "deny")}
        self.limits = LimitFields(columns=4)
        rows = FormRows()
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
        self.hide()
        picker.changed.connect(self._offer_folder)
        self._offer_folder()
        for field in (self.args, self.python.edit):
            field.textChanged.connect(self.launch_changed)

    def typed(self) -> dict[str, Any]:
        """The options, as keyword arguments for a new session or batch."""
        folder = self.folder.path()
        return {
            "args": split_words(self.args.text()),
            "choices": self._rules() | self.limits.typed(),
            "python": self.python.typed() or None,
            "folder": Path(folder) if folder else None,
        }

    def _offer_folder(self) -> None:
        is_set = self._picker.has_own_folder()
        hint = tr("Set by the agent") if is_set else tr("Beside the agent's file")
        self.folder.edit.setPlaceholderText(hint)
        self.folder.setEnabled(not is_set)
        if is_set:
            self.folder.edit.clear()

    def _toggle(self) -> None:
        shown = self.isHidden()
        self.setVisible(shown)
        self.fold.setIcon(themed_icon("chevron-down" if shown else "chevron-right", "muted"))
        self.unfolded.emit(shown)

    def _rules(self) -> Choices:
        rules = {
            name: [line.strip() for line in edit.text().splitlines() if line.strip()]
            for name, edit in self.rules.items()
        }
        return {name: lines for name, lines in rules.items() if lines}
