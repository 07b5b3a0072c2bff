"""Labels that never read HTML, and text boxes that are safe under an input method."""

import html
import time

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from mihari.render import display

_TYPING_SECONDS = 5


class Label(QLabel):
    """A label for plain text. See `theme` for `tone` and `kind`."""

    def __init__(
        self,
        text: str = "",
        parent: QWidget | None = None,
        *,
        tone: str = "",
        kind: str = "",
        wrap: bool = False,
        selectable: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.setProperty("tone", tone)
        self.setProperty("kind", kind)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)


class ElidedLabel(Label):
    """One line that takes what room there is, with the whole of it in a tooltip."""

    def __init__(self, *, tone: str = "", kind: str = "") -> None:
        super().__init__(tone=tone, kind=kind)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._whole = ""

    def set_text(self, text: str) -> None:
        self._whole = display.one_line(text, 500)
        self._elide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._elide()

    def _elide(self) -> None:
        shown = self.fontMetrics().elidedText(
            self._whole, Qt.TextElideMode.ElideMiddle, self.width()
        )
        self.setText(shown)
        self.setToolTip("" if shown == self._whole else tooltip(self._whole))


def tooltip(text: str) -> str:
    """What to give `setToolTip`, so that it shows `text` as it is."""
    escaped = html.escape(display.visible(text[:2000]))
    return f'<p style="white-space:pre-wrap">{escaped}</p>' if text else ""


def _is_enter(event: QKeyEvent) -> bool:
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class LineEdit(QLineEdit):
    """One line. `submitted` is Enter, but never the Enter that confirms a conversion."""

    submitted = Signal()

    def __init__(self, text: str = "", parent: QWidget | None = None, *, placeholder: str = ""):
        super().__init__(parent)
        self.setMaxLength(2**31 - 1)  # By default, Qt silently cuts what is pasted.
        self.setText(text)
        self.setPlaceholderText(placeholder)
        self._composing = False
        self._typing_until = 0.0
        self.textEdited.connect(self._note_typing)
        self.returnPressed.connect(self.submitted)

    def is_being_typed(self) -> bool:
        return self._composing or time.monotonic() < self._typing_until

    def _note_typing(self) -> None:
        self._typing_until = time.monotonic() + _TYPING_SECONDS

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (self._composing and _is_enter(event)):
            super().keyPressEvent(event)


class TextEdit(QPlainTextEdit):
    """Many lines. `submitted` is Ctrl+Enter; with `enter_submits`, Enter without Shift too."""

    submitted = Signal()

    def __init__(
        self,
        text: str = "",
        parent: QWidget | None = None,
        *,
        placeholder: str = "",
        enter_submits: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setPlainText(text)
        self.setPlaceholderText(placeholder)
        self.setTabChangesFocus(True)
        self._enter_submits = enter_submits

    def text(self) -> str:
        """The text as it was typed. `toPlainText` would change no-break spaces."""
        return self.document().toRawText().replace("\u2029", "\n")

    def is_composing(self) -> bool:
        return bool(self.textCursor().block().layout().preeditAreaText())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        held = event.modifiers()
        if not _is_enter(event) or self.isReadOnly():
            super().keyPressEvent(event)
        elif self.is_composing():
            event.accept()
        elif held & Qt.KeyboardModifier.ControlModifier or (
            self._enter_submits and not held & Qt.KeyboardModifier.ShiftModifier
        ):
            self.submitted.emit()
        else:
            self.insertPlainText("\n")
            self.ensureCursorVisible()


def is_writing(window: QWidget) -> bool:
    """Whether the person is in the middle of some text in this window."""
    box = window.focusWidget()
    if isinstance(box, TextEdit):
        return box.isVisible() and (bool(box.text()) or box.is_composing())
    return isinstance(box, LineEdit) and box.is_being_typed()
