"""Keeps keys and clicks that were meant for something else from answering."""

from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QPlainTextEdit, QWidget

DELAY_MS = 550
_NEVER_STRAY = (Qt.Key.Key_Escape, Qt.Key.Key_Control, Qt.Key.Key_Shift, Qt.Key.Key_Meta)
_CHORD = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_CLICKS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)


class InputGuard(QObject):
    """Disables a dialog's controls for a short delay. A stray key or click restarts the delay."""

    unlocked = Signal()
    stray_key = Signal(QKeyEvent)

    def __init__(self, dialog: QWidget, controls: list[QWidget], focus_target: QWidget) -> None:
        """`focus_target` has the focus while the controls are disabled."""
        super().__init__(dialog)
        self._dialog, self._controls, self._focus_target = dialog, controls, focus_target
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._unlock)
        for widget in (dialog, *dialog.findChildren(QWidget)):
            widget.installEventFilter(self)
        self.lock()

    def lock(self) -> None:
        self._focus_target.setFocus()
        for control in self._controls:
            control.setEnabled(False)
        self._timer.start(DELAY_MS)

    def _unlock(self) -> None:
        # The chord that answered the last dialog may be held: in a new one, a repeat is a press.
        if _CHORD in QGuiApplication.queryKeyboardModifiers():
            self._timer.start(DELAY_MS)
            return
        for control in self._controls:
            control.setEnabled(True)
        self.unlocked.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind, is_locked = event.type(), self._timer.isActive()
        if watched is self._dialog and kind in (QEvent.Type.Show, QEvent.Type.WindowActivate):
            # Someone who comes back to a text box is in the middle of their answer.
            if not _takes_text(self._dialog.focusWidget()):
                self.lock()
        elif kind in _CLICKS and is_locked:
            self.lock()
        elif kind == QEvent.Type.KeyPress and self._is_stray(cast(QKeyEvent, event)):
            self.lock()
            self.stray_key.emit(event)
            return True
        return False

    def _is_stray(self, event: QKeyEvent) -> bool:
        focus = self._dialog.focusWidget()
        if _takes_text(focus):
            return False
        if self._timer.isActive():
            return event.key() not in _NEVER_STRAY
        presses = event.key() == Qt.Key.Key_Space and isinstance(focus, QAbstractButton)
        is_text = event.text().isprintable() and bool(event.text())
        return is_text and not presses


def _takes_text(widget: QWidget | None) -> bool:
    return isinstance(widget, QLineEdit | QPlainTextEdit)
