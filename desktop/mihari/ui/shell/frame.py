"""The window and the controls that it opens with. `Workbench` then connects them."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMimeData, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QSplitter, QStackedWidget

from mihari import places
from mihari.ui.shell.sidebar import Sidebar
from mihari.ui.shell.status_bar import StatusBar
from mihari.ui.watcher import SessionWatcher
from mihari.words import tr

if TYPE_CHECKING:
    from mihari.ui.shell.welcome import WelcomePage

if TYPE_CHECKING:
    pass

_SIDEBAR_WIDTH = 256


class Frame(QMainWindow):
    """Imports nothing slow, so that it is on the screen at once."""

    close_wanted = Signal()
    file_dropped = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Mihari")
        self.setAcceptDrops(True)
        self.setMinimumSize(900, 560)
        self.resize(QSize(1240, 780).boundedTo(self.screen().availableSize() - QSize(8, 32)))
        self.is_painted = False
        self.may_close = True
        self._memory = QSettings(str(places.home() / "window.ini"), QSettings.Format.IniFormat)
        self._splitters: dict[str, QSplitter] = {}
        if geometry := self._recall("geometry"):
            self.restoreGeometry(geometry)
        self.watcher = SessionWatcher(parent=self)
        self.watcher.close()  # Until all who listen to it are there.
        self.file_menu = self.menuBar().addMenu(tr("&File"))
        self.session_menu = self.menuBar().addMenu(tr("&Session"))
        self.view_menu = self.menuBar().addMenu(tr("&View"))
        self.help_menu = self.menuBar().addMenu(tr("&Help"))
        self.sidebar = Sidebar(self.watcher)
        self.blank = QFrame()
        self.blank.setProperty("kind", "page")
        self.pages = QStackedWidget()
        self.pages.addWidget(self.blank)
        self.status = StatusBar(self.watcher)
        self._lay_out()

    @cached_property
    def welcome(self) -> "WelcomePage":
        """Joins the pages when it is first wanted."""
        from mihari.ui.shell.welcome import WelcomePage

        welcome = WelcomePage()
        self.pages.addWidget(welcome)
        return welcome

    def remember(self, name: str, splitter: QSplitter) -> None:
        """Put a splitter where it last was, and note where it is on closing."""
        self._splitters[name] = splitter
        if state := self._recall(name):
            splitter.restoreState(state)

    def bring_to_front(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.is_painted = True

    def closeEvent(self, event: QCloseEvent) -> None:
        places.private_folder(places.home())
        self._memory.setValue("geometry", self.saveGeometry())
        for name, splitter in self._splitters.items():
            self._memory.setValue(name, splitter.saveState())
        self._memory.sync()
        event.setAccepted(self.may_close)
        if not self.may_close:
            self.close_wanted.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _agent_file(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if file := _agent_file(event.mimeData()):
            self.file_dropped.emit(file)

    def _lay_out(self) -> None:
        self.splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.setCentralWidget(self.splitter)
        self.splitter.addWidget(self.sidebar)
        self.splitter.addWidget(self.pages)
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([_SIDEBAR_WIDTH, self.width() - _SIDEBAR_WIDTH])
        self.remember("sidebar", self.splitter)
        self.setStatusBar(self.status)
        self.sidebar.view.setFocus()

    def _recall(self, name: str) -> QByteArray | None:
        value = self._memory.value(name)
        return value if isinstance(value, QByteArray) else None


def _agent_file(dragged: QMimeData) -> str | None:
    files = (url.toLocalFile() for url in dragged.urls())
    return next((file for file in files if Path(file).suffix.lower() in (".py", ".toml")), None)
