"""Labels that never read HTML, and text boxes that are safe under an input method."""

import html
import math
import time

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from mihari.render import display

_WRITING_SECONDS = 5
_PAUSE_SECONDS = 2
"""With no key for so long, a person is no longer typing."""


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

    def __init__(
        self,
        *,
        tone: str = "",
        kind: str = "",
        cut: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
    ) -> None:
        super().__init__(tone=tone, kind=kind)
        self._cut = cut
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._whole = ""

    def set_text(self, text: str) -> None:
        self._whole = display.one_line(text, 500)
        self._elide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._elide()

    def _elide(self) -> None:
        shown = self.fontMetrics().elidedText(self._whole, self._cut, self.width())
        self.setText(shown)
        self.setToolTip("" if shown == self._whole else tooltip(self._whole))


def tooltip(text: str) -> str:
    """What to give `setToolTip`, so that it shows `text` as it is."""
    escaped = html.escape(display.visible(text[:2000]))
    return f'<p style="white-space:pre-wrap">{escaped}</p>' if text else ""


def _is_enter(event: QKeyEvent) -> bool:
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def _time_of(event: QInputMethodEvent, before: float) -> float:
    """Now, unless the event is an empty one, as a change of focus brings."""
    return time.monotonic() if event.preeditString() or event.commitString() else before


class LineEdit(QLineEdit):
    """One line. `submitted` is Enter, but never the Enter that confirms a conversion."""

    submitted = Signal()

    def __init__(self, text: str = "", parent: QWidget | None = None, *, placeholder: str = ""):
        super().__init__(parent)
        self.setMaxLength(2**31 - 1)  # By default, Qt silently cuts what is pasted.
        self.setText(text)
        self.setPlaceholderText(placeholder)
        self._composing = False
        self.typed_at = -math.inf
        self.returnPressed.connect(self.submitted)

    def is_composing(self) -> bool:
        return self._composing

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing, self.typed_at = bool(event.preeditString()), _time_of(event, self.typed_at)
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.typed_at = -math.inf if _is_enter(event) else time.monotonic()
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
        self._hidden_placeholder = ""
        self.typed_at = -math.inf

    def text(self) -> str:
        """The text as it was typed. `toPlainText` would change no-break spaces."""
        return self.document().toRawText().replace("\u2029", "\n")

    def is_composing(self) -> bool:
        return bool(self.textCursor().block().layout().preeditAreaText())

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.typed_at = _time_of(event, self.typed_at)
        super().inputMethodEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would leave the placeholder under the first word that is being converted."""
        hint = self.placeholderText()
        if hint and self.is_composing():
            self._hidden_placeholder = hint
            self.setPlaceholderText("")
        elif not (hint or self.is_composing()) and self._hidden_placeholder:
            self.setPlaceholderText(self._hidden_placeholder)
        super().paintEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        held, self.typed_at = event.modifiers(), time.monotonic()
        if not _is_enter(event) or self.isReadOnly():
            super().keyPressEvent(event)
        elif self.is_composing():
            event.accept()
        elif held & Qt.KeyboardModifier.ControlModifier or (
            self._enter_submits and not held & Qt.KeyboardModifier.ShiftModifier
        ):
            self.typed_at = -math.inf
            self.submitted.emit()
        else:
            self.insertPlainText("\n")
            self.ensureCursorVisible()


def is_typing(window: QWidget, pause: float = _PAUSE_SECONDS) -> bool:
    """Whether keys are going into a box of this window just now."""
    box = window.focusWidget()
    if not (isinstance(box, LineEdit | TextEdit) and box.isVisible()):
        return False
    return box.is_composing() or time.monotonic() - box.typed_at < pause


def is_writing(window: QWidget) -> bool:
    """Whether the person is in the middle of some text in this window, even if they have paused."""
    box = window.focusWidget()
    has_draft = isinstance(box, TextEdit) and box.isVisible() and bool(box.text())
    return has_draft or is_typing(window, _WRITING_SECONDS if isinstance(box, LineEdit) else 0)
