"""A dialog that stays open, with all that was typed, until its work has succeeded."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QDialog, QLayout, QLineEdit, QWidget

from mihari.render import display
from mihari.ui import background
from mihari.ui.dialogs.scrolling import ScrollingFields
from mihari.ui.widgets.controls import (
    STRETCH,
    Item,
    button,
    column,
    keep_on_screen,
    row,
    tab_through,
)
from mihari.ui.widgets.messages import choose
from mihari.ui.widgets.text import Label, TextEdit
from mihari.words import MihariError, tr


class FormDialog(QDialog):
    guards_typing = False
    """Whether Esc and the close button ask before they discard what was typed."""

    def __init__(self, parent: QWidget | None, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = Label(tone="danger", wrap=True, selectable=True)
        self.problem.hide()
        self.ok = button(verb, self.submit, kind="primary")
        self.is_busy = False

    async def perform(self) -> bool:
        """Whether the dialog is done with. A `MihariError` is shown in it."""
        raise NotImplementedError

    def lay_out(self, *items: Item, width: int = 28) -> None:
        """`width` is in lines of text."""
        title = Label(self.windowTitle(), kind="title")
        strut = row(self.fontMetrics().height() * width)
        buttons = row(STRETCH, button(tr("Cancel"), self.reject), self.ok, margins=(0, 6, 0, 0))
        fields = column(title, *items, strut, spacing=10, margins=(24, 20, 24, 4))
        foot = column(self.problem, buttons, spacing=10, margins=(24, 6, 24, 20))
        self.body = ScrollingFields(fields, foot)
        layout = column(self.body, foot, spacing=0)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.ok.setDefault(True)
        tab_through(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        keep_on_screen(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Cancel) and self._would_lose_typing():
            background.spawn(self, self._offer_to_discard())
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self._would_lose_typing():
            event.ignore()
            background.spawn(self, self._offer_to_discard())
        else:
            super().closeEvent(event)

    def submit(self) -> None:
        if self.ok.isEnabled() and not self.is_busy:
            self.is_busy = True
            self.ok.setEnabled(False)
            background.spawn(self, self._try())

    def reject(self) -> None:
        if not self.is_busy:  # Work that has begun can't be called back.
            super().reject()

    def _would_lose_typing(self) -> bool:
        if not self.guards_typing or self.is_busy:
            return False
        lines = [each.text() for each in self.findChildren(QLineEdit) if each.isModified()]
        boxes = [
            each.text() for each in self.findChildren(TextEdit) if each.document().isModified()
        ]
        return any(lines + boxes)

    async def _offer_to_discard(self) -> None:
        title, text = tr("Discard what you typed?"), tr("Cancel takes you back to the form.")
        if await choose(self, title, text, tr("Discard")):
            self.reject()

    async def _try(self) -> None:
        self.problem.hide()
        try:
            if await self.perform():
                self.accept()
        except (MihariError, OSError) as error:
            self.problem.setText(display.visible(str(error)[:1000]))
            self.problem.show()
        finally:
            self.is_busy = False
            self.ok.setEnabled(True)
            self.body.updateGeometry()  # A problem takes some of its room.
