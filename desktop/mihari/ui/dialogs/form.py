"""A dialog that stays open, with all that was typed, until its work has succeeded."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout, QLineEdit, QScrollArea, QWidget

from mihari.render import display
from mihari.ui import background
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import STRETCH, Item, column, keep_on_screen, row, tab_through
from mihari.ui.widgets.messages import Dialog, choose
from mihari.ui.widgets.text import Label, TextEdit
from mihari.words import MihariError, tr

_TITLE_BAR = 40


class FormDialog(Dialog):
    confirms_discard = False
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
        """Do the work, and return whether to close. A `MihariError` is shown in the dialog."""
        raise NotImplementedError

    def lay_out(self, *items: Item, width: int = 28) -> None:
        """Put the items between the title and the buttons. `width` is in line heights."""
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
        elif QKeySequence(event.keyCombination()) == QKeySequence("Ctrl+Return"):
            self.submit()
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
        if not self.is_busy:  # Work that has begun can't be cancelled.
            super().reject()

    def _would_lose_typing(self) -> bool:
        if not self.confirms_discard or self.is_busy:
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


class ScrollingFields(QScrollArea):
    """Scrolls a form's fields where their full height would push `foot` off the screen."""

    def __init__(self, fields: QLayout, foot: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self._fields, self._foot = fields, foot
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page = QWidget()
        page.setLayout(fields)
        self.setWidget(page)

    def sizeHint(self) -> QSize:
        width = self._fields.sizeHint().width()
        needed = _height_of(self._fields, width)
        room = self.screen().availableSize().height() - _TITLE_BAR - _height_of(self._foot, width)
        if needed <= room:
            return QSize(width, needed)
        return QSize(width + self.verticalScrollBar().sizeHint().width(), room)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # Rows come and go, and messages wrap.
            self.updateGeometry()
        return super().eventFilter(watched, event)


def _height_of(layout: QLayout, width: int) -> int:
    wraps = layout.hasHeightForWidth()
    return layout.heightForWidth(width) if wraps else layout.sizeHint().height()
