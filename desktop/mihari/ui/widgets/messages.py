"""Small dialogs that tell, ask or choose a file, with no nested event loop."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from mihari.render import display
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import Label
from mihari.words import tr


class Dialog(QDialog):
    _closed_at = 0.0
    """When an active dialog last closed. The one behind may close before it has become active."""

    def done(self, result: int) -> None:
        """Close, and activate the window behind, which not every window manager does."""
        behind = self.parentWidget()
        was_active = self.isActiveWindow() or time.monotonic() - Dialog._closed_at < 0.5
        super().done(result)
        if behind and was_active:
            Dialog._closed_at = time.monotonic()
            (QApplication.activeModalWidget() or behind).activateWindow()


class MessageDialog(Dialog):
    """Finishes with the number of the chosen button, from 1; with 0 if it is dismissed."""

    def __init__(self, parent: QWidget, title: str, text: str, *choices: str) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Mihari")
        self.setAccessibleName(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.heading = Label(title, kind="title", wrap=True)
        self.message = Label(display.visible(text[:4000]), wrap=True, selectable=True)
        self.message.setMinimumWidth(420)
        dismiss = button(tr("Cancel") if choices else tr("Close"), self.reject)
        buttons = row(STRETCH, dismiss)
        for number, choice in enumerate(choices, 1):
            chosen = button(choice, kind="primary" if number == len(choices) else "")
            chosen.clicked.connect(lambda _checked=False, number=number: self.done(number))
            buttons.addWidget(chosen)
        self.setLayout(column(self.heading, self.message, 12, buttons, margins=(24, 20, 24, 20)))
        dismiss.setDefault(True)
        dismiss.setFocus()


async def finished(dialog: QDialog) -> int:
    """Open a dialog and wait for its result."""
    result: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda code: None if result.done() else result.set_result(code))
    dialog.open()
    return await result


async def choose(parent: QWidget, title: str, text: str, *choices: str) -> str | None:
    """Ask, and return the choice that was made, if any. The last is the primary button."""
    number = await finished(MessageDialog(parent, title, text, *choices))
    return choices[number - 1] if number else None


def show_error(parent: QWidget, error: Exception | str) -> None:
    MessageDialog(parent, tr("Something went wrong"), str(error)).open()


def ask_for_path(
    parent: QWidget, title: str, start: str, on_chosen: Callable[[str], object], pattern: str = ""
) -> None:
    """Open a chooser for an existing file that matches `pattern`; with no pattern, for a folder."""
    dialog, modes = QFileDialog(parent, title, start, pattern), QFileDialog.FileMode
    dialog.setFileMode(modes.ExistingFile if pattern else modes.Directory)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(on_chosen)
    dialog.open()


def ask_where_to_save(
    parent: QWidget, title: str, name: str, suffixes: dict[str, str], save: Callable[[Path], object]
) -> None:
    """Open a chooser that asks before overwriting. `suffixes` has each filter's default suffix."""
    dialog = QFileDialog(parent, title, QDir.homePath(), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setDefaultSuffix(next(iter(suffixes.values())))
    dialog.selectFile(name)
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.fileSelected.connect(lambda file: save(Path(file)))
    dialog.open()
