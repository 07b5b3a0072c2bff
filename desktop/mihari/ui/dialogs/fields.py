"""The fields that the forms share."""

import os
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QWidget

from mihari.ui.widgets.controls import icon_button
from mihari.ui.widgets.layout import row
from mihari.ui.widgets.messages import ask_for_path
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import tr


class FormRows(QFormLayout):
    """Labelled fields, whose edges line up with those of every other `Rows`."""

    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(12)
        self.setVerticalSpacing(8)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, name: str, field: QWidget | QLayout) -> None:
        label = Label(name, tone="muted")
        label.setMinimumWidth(label.fontMetrics().height() * 7)
        if isinstance(field, QWidget):
            (field.focusProxy() or field).setAccessibleName(name)
        self.addRow(label, field)


class SuggestionBox(QComboBox):
    """Free text, with a list to choose from."""

    def __init__(self) -> None:
        super().__init__()
        self.edit = LineEdit()
        self.edit.setStyleSheet("min-height: 0; padding: 0; border: none; background: none")
        self.setLineEdit(self.edit)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def text(self) -> str:
        return self.currentText().strip()

    def offer(self, names: list[str]) -> None:
        """Replace the suggestions, and keep what was typed."""
        typed = self.text()
        self.clear()
        self.addItems(names)
        if typed:
            self.setEditText(typed)


class PathField(QWidget):
    """A path with a Browse button: a file that matches `pattern`, or with no pattern a folder."""

    def __init__(self, placeholder: str, pattern: str = "") -> None:
        super().__init__()
        self._pattern = pattern
        self.edit = LineEdit(placeholder=placeholder)
        browse = icon_button("file" if pattern else "folder", tr("Browse…"), self._browse)
        layout = row(self.edit, browse, spacing=4)
        layout.setAlignment(browse, Qt.AlignmentFlag.AlignVCenter)  # Or its height caps the row's.
        self.setLayout(layout)
        self.setFocusProxy(self.edit)

    def typed(self) -> str:
        """The text without the quotes in which Windows copies a path."""
        return self.edit.text().strip().strip('"')

    def path(self) -> str | None:
        """The absolute path, since it is used from another folder. None if it is empty."""
        typed = self.typed()
        return os.path.abspath(os.path.expanduser(typed)) if typed else None

    def _browse(self) -> None:
        ask_for_path(self, "", self.path() or str(Path.home()), self.edit.setText, self._pattern)
