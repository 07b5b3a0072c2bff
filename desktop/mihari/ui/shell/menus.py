"""Adding menus to the window, and making a menu entry's shortcut work in dialogs."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

SEPARATOR = None


def add_menu(window: QMainWindow, title: str, *entries: QAction | None) -> None:
    menu = window.menuBar().addMenu(title)
    for entry in entries:
        if entry is SEPARATOR:
            menu.addSeparator()
        else:
            menu.addAction(entry)


class DialogShortcut(QObject):
    """Adds an action to each of a window's dialogs, since a modal one blocks the window's keys."""

    def __init__(self, window: QWidget, action: QAction) -> None:
        super().__init__(window)
        self._window, self._action = window, action
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._add_soon)

    def _add_soon(self) -> None:
        # Deferred: a dialog that is being deleted moves the focus too, and must get no action.
        QTimer.singleShot(0, self, self._add_to_active_dialog)

    def _add_to_active_dialog(self) -> None:
        front = owner = QApplication.activeWindow()
        while owner and owner is not self._window:
            owner = owner.parentWidget()
        if front and owner and self._action not in front.actions():
            front.addAction(self._action)
