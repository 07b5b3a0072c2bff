"""A dialog that stays open, with all that was typed, until its work has succeeded."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from mihari.session import display
from mihari.ui import background
from mihari.ui.dialogs.scrolling import ScrollingFields
from mihari.ui.parts import STRETCH, Item, button, column, keep_on_screen, row, tab_through
from mihari.ui.plain import Label
from mihari.words import MihariError, tr


class FormDialog(QDialog):
    def __init__(self, parent: QWidget | None, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = Label(tone="danger", wrap=True, selectable=True)
        self.problem.hide()
        self.ok = button(verb, self.submit, kind="primary")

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

    def submit(self) -> None:
        if self.ok.isEnabled():
            self.ok.setEnabled(False)
            background.spawn(self, self._try())

    def reject(self) -> None:
        if self.ok.isEnabled():  # Work that has begun can't be called back.
            super().reject()

    async def _try(self) -> None:
        self.problem.hide()
        try:
            if await self.perform():
                self.accept()
        except (MihariError, OSError) as error:
            self.problem.setText(display.visible(str(error)[:1000]))
            self.problem.show()
        finally:
            self.ok.setEnabled(True)
            self.body.updateGeometry()  # A problem takes some of its room.
