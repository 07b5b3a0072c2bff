"""A dialog that the desk puts up, and takes away again when the window is to close."""

import sys

from PySide6.QtCore import QEvent, QTimer

from mihari.ui.dialogs.framed import FramedDialog


class DeskDialog(FramedDialog):
    def open(self) -> None:
        super().open()
        self._let_close_through()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowUnblocked:  # An inner dialog has closed.
            QTimer.singleShot(0, self, self._let_close_through)
        return super().event(event)

    def _let_close_through(self) -> None:
        """Have the close button of the window behind work, while this stays modal.

        Windows and macOS show that button as disabled. On Linux it looks usable, but Qt drops its
        event for a window that is marked as blocked. The mark is worked out again whenever a
        transient parent is set; keys, clicks and shortcuts are held back by checks of their own.
        """
        own = self.windowHandle()
        if sys.platform == "linux" and self.isVisible() and (behind := own.transientParent()):
            own.setTransientParent(None)  # type: ignore[arg-type]
            behind.setTransientParent(behind.transientParent())
            own.setTransientParent(behind)
