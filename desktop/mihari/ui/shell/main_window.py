"""The main window: builds its parts, connects them, and chooses which page is shown."""

import contextlib
import fnmatch
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QMainWindow, QSplitter, QStackedWidget, QWidget

from mihari import places, settings
from mihari.batch import orders
from mihari.history import strands_sessions
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.batch.controller import BatchController
from mihari.ui.history.actions import HistoryActions
from mihari.ui.questions.queue import QuestionQueue
from mihari.ui.session.actions import SessionActions
from mihari.ui.session.controller import SessionController
from mihari.ui.session.page import SessionPage
from mihari.ui.shell.closing import confirm_close
from mihari.ui.shell.menus import SEPARATOR, DialogShortcut, add_menu
from mihari.ui.shell.notifications import Notifier
from mihari.ui.shell.sidebar import Sidebar
from mihari.ui.shell.status_bar import StatusBar
from mihari.ui.shell.welcome import WelcomePage
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import Keys, action
from mihari.ui.widgets.layout import column
from mihari.ui.widgets.messages import MessageDialog, ask_for_path
from mihari.ui.widgets.text import is_writing
from mihari.words import tr

_SIDEBAR_WIDTH = 256


class MainWindow(QMainWindow):
    """A dialog's module is imported when the dialog first opens, to keep the launch quick."""

    closed = Signal()

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.setWindowTitle("Mihari")
        self.setAcceptDrops(True)
        self.is_closing = self._may_close = False
        self.pages = QStackedWidget()
        self.watcher = SessionWatcher(store, self)
        self.sessions = SessionController(self, self.watcher)
        self.batches = BatchController(self, self.pages, self.watcher)
        self.questions = QuestionQueue(self, self.watcher, self.batches.watcher.entries)
        self.notifier = Notifier(self, self.batches.watcher)
        self.session_actions = SessionActions(self.sessions, self.batches)
        self.sidebar = Sidebar(self.batches.watcher)
        self.status = StatusBar(self.watcher)
        self.blank = QFrame()
        """Shown until the sessions have been listed."""
        self.blank.setProperty("kind", "page")
        self.welcome = WelcomePage()
        self.page = SessionPage(self.sessions, self.session_actions)
        self.history = HistoryActions(self, self.sessions, self.batches, self.page)
        self._lay_out()
        self._restore_layout()
        self._add_menus()
        self._connect()

    def show_session(self, session_id: str | None) -> None:
        """Show the session or the batch with this id; with None, the welcome page."""
        self.sidebar.select(session_id)
        if session_id is None:
            self.page.close_session()
            self.pages.setCurrentWidget(self.welcome)
        elif session_id in self.batches.watcher.reports:
            self.page.close_session()
            self.batches.show(session_id)
        else:
            self.pages.setCurrentWidget(self.page)
            self.page.open(self.watcher.folder(session_id))

    def bring_to_front(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def new_session(self, agent: str = "") -> None:
        from mihari.ui.session.new_session import NewSessionDialog

        self._leave_read_only()
        dialog = NewSessionDialog(self, self.sessions, self.watcher)
        if agent:
            dialog.picker.choose(agent)
        dialog.open()

    def new_batch(self) -> None:
        self._leave_read_only()
        self.batches.new_batch()

    def new_agent(self) -> None:
        from mihari.ui.agents.form import AgentForm

        form = AgentForm(self)
        form.saved.connect(self.new_session, Qt.ConnectionType.QueuedConnection)
        form.open()

    def edit_rules(self) -> None:
        from mihari.ui.rules.dialog import RulesDialog

        batch = self.batches.shown
        header = batch.state.plan.session if batch else self.page.session.header
        RulesDialog(self, self.watcher, header.agent if header else None).open()

    async def edit_settings(self) -> None:
        from mihari.ui.shell.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self, settings.load())
        dialog.saved.connect(lambda chosen: theme.choose(chosen.theme))
        dialog.open()

    def browse_for_store(self) -> None:
        here = strands_sessions.place_of(self.watcher.store)
        ask_for_path(self, tr("Open a sessions folder"), str(here), self.open_folder)

    def open_folder(self, folder: str) -> None:
        """Show a folder of sessions that Mihari or Strands stored."""

        async def read() -> None:
            self.open_store(await background.call(strands_sessions.open_folder, Path(folder)))

        background.spawn(self, read())

    def open_store(self, store: Store) -> None:
        self.page.close_session()
        self.sidebar.select(None)
        self.sidebar.search.clear()
        self.pages.setCurrentWidget(self.blank)
        self.watcher.open(store)

    def close_now(self) -> None:
        """Close without asking, and leave every session as it is."""
        self.questions.close()
        self.watcher.close()
        self.batches.watcher.close()
        self.page.close_session()
        self._may_close = True
        self.close()
        self.closed.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._save_layout()
        event.setAccepted(self._may_close)
        if not self._may_close and not self.is_closing:
            self.is_closing = True
            background.spawn(self, self._ask_and_close())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _agent_file(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if file := _agent_file(event.mimeData()):
            self.new_session(file)

    def _lay_out(self) -> None:
        self.setMinimumSize(900, 560)
        self.resize(QSize(1240, 780).boundedTo(self.screen().availableSize() - QSize(8, 32)))
        self.splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.setCentralWidget(self.splitter)
        self.splitter.addWidget(self.sidebar)
        beside = QWidget()
        beside.setLayout(column(self.questions.banner, self.pages, spacing=0))
        self.splitter.addWidget(beside)
        self.splitter.setStretchFactor(1, 1)
        for page in (self.blank, self.welcome, self.page):
            self.pages.addWidget(page)
        self.setStatusBar(self.status)
        self.sidebar.view.setFocus()

    def _restore_layout(self) -> None:
        self._saved = QSettings(str(places.home() / "window.ini"), QSettings.Format.IniFormat)
        self._splitters = {"sidebar": self.splitter, "pane": self.page.splitter}
        if isinstance(geometry := self._saved.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.splitter.setSizes([_SIDEBAR_WIDTH, self.width() - _SIDEBAR_WIDTH])
        for name, splitter in self._splitters.items():
            if isinstance(state := self._saved.value(name), QByteArray):
                splitter.restoreState(state)
        with contextlib.suppress(ValueError):
            theme.set_zoom(float(str(self._saved.value("zoom", 1))))

    def _save_layout(self) -> None:
        places.private_folder(places.home())
        self._saved.setValue("geometry", self.saveGeometry())
        for name, splitter in self._splitters.items():
            self._saved.setValue(name, splitter.saveState())
        self._saved.setValue("zoom", theme.zoom())
        self._saved.sync()

    def _add_menus(self) -> None:
        def entry(text: str, do: Callable[[], object], keys: Keys = "") -> QAction:
            return action(self, text, do, keys)

        def page_entry(text: str, do: Callable[[], object], keys: Keys) -> QAction:
            """Enabled only while a session is shown, or Qt would focus a hidden widget."""
            made = entry(text, do, keys)
            made.setEnabled(False)
            page.changed.connect(lambda: made.setEnabled(page.shows_session))
            return made

        def step(by: int) -> None:
            self.show_session(sidebar.neighbour(by))

        def in_list(do: Callable[[], object]) -> Callable[[], object]:
            def show_list_first() -> None:
                sidebar.show()
                do()

            return show_list_first

        def zoom(text: str, by: float, *keys: str) -> QAction:
            made = entry(text, lambda: theme.set_zoom(theme.zoom() + by if by else 1))
            made.setShortcuts([QKeySequence(each) for each in keys])
            return made

        session, history = self.session_actions, self.history
        page, sidebar, spawn = self.page, self.sidebar, self.sessions.spawn
        key, role = QKeySequence.StandardKey, QAction.MenuRole
        self.stop_all = entry(tr("Stop All"), lambda: spawn(self.sessions.stop_all()), "Ctrl+Alt+.")
        DialogShortcut(self, self.stop_all)
        preferences = entry(tr("Settings…"), lambda: spawn(self.edit_settings()), "Ctrl+,")
        preferences.setMenuRole(role.PreferencesRole)
        quit = entry(tr("Quit"), self.close, "Ctrl+Q")
        quit.setMenuRole(role.QuitRole)
        self.addAction(quit)  # `FramedDialog` copies it. A form doesn't: it would lose its text.
        about = entry(tr("About Mihari"), self._show_about)
        about.setMenuRole(role.AboutRole)
        add_menu(
            self,
            tr("&File"),
            entry(tr("New Session…"), self.new_session, key.New),
            entry(tr("New Batch…"), self.new_batch, "Ctrl+B"),
            entry(tr("New Agent…"), self.new_agent, "Ctrl+Shift+N"),
            SEPARATOR,
            entry(tr("Open Sessions Folder…"), self.browse_for_store, key.Open),
            entry(tr("Back to My Sessions"), lambda: self.open_store(Store())),
            history.clear_out,
            SEPARATOR,
            entry(tr("Rules…"), self.edit_rules),
            preferences,
            SEPARATOR,
            quit,
        )
        add_menu(
            self,
            tr("&Session"),
            *(session.answer, session.pause, session.resume, session.go_on, session.run_again),
            SEPARATOR,
            *(session.limits, session.not_a_loop),
            SEPARATOR,
            *(history.branch, history.go_back),
            SEPARATOR,
            *(history.rename, history.export, history.delete),
            SEPARATOR,
            *(session.stop, session.kill, self.stop_all),
        )
        add_menu(
            self,
            tr("&View"),
            entry(tr("Search Sessions"), in_list(sidebar.search.open), "Ctrl+K"),
            page_entry(tr("Find in Session"), page.find_bar.open, key.Find),
            entry(tr("Waiting Questions…"), self.questions.show_queue, "Ctrl+J"),
            SEPARATOR,
            page_entry(
                tr("Model Call or Details"),
                lambda: page.side.inspect(not page.side.is_inspecting),
                "Ctrl+I",
            ),
            entry(
                tr("Show or Hide the List"),
                lambda: sidebar.setVisible(sidebar.isHidden()),
                "Ctrl+Shift+L",
            ),
            zoom(tr("Zoom In"), 0.1, "Ctrl++", "Ctrl+=", "Ctrl+;"),  # The last is on Japanese keys.
            zoom(tr("Zoom Out"), -0.1, "Ctrl+-"),
            zoom(tr("Actual Size"), 0, "Ctrl+0"),
            SEPARATOR,
            entry(tr("Next Session"), lambda: step(1), "Ctrl+PgDown"),
            entry(tr("Previous Session"), lambda: step(-1), "Ctrl+PgUp"),
            SEPARATOR,
            entry(tr("Go to the Sessions"), in_list(sidebar.view.setFocus), "Ctrl+1"),
            page_entry(tr("Go to the Timeline"), page.timeline.setFocus, "Ctrl+2"),
            page_entry(tr("Go to the Details"), page.side.setFocus, "Ctrl+3"),
            page_entry(tr("Go to the Message Box"), page.composer.box.setFocus, "Ctrl+4"),
        )
        add_menu(self, tr("&Help"), entry(tr("Demos"), lambda: self.show_session(None)), about)
        page.timeline.set_context_menu(entry(tr("Copy"), page.timeline.copy), history.branch)
        sidebar.view.set_context_menu(
            history.rename, history.export, session.run_again, history.delete
        )
        history.delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        sidebar.view.addAction(history.delete)

    def _connect(self) -> None:
        self.watcher.changed.connect(self._on_sessions_changed)
        self.batches.watcher.loaded.connect(self._show_first)
        self.batches.watcher.changed.connect(self.status.count_soon)
        self.batches.wanted.connect(self.show_session)
        self.batches.questions_wanted.connect(self.questions.show_queue)
        self.notifier.clicked.connect(self._on_notification_clicked)
        self.questions.about_to_ask.connect(self._show_asking_session)
        self.questions.stop_all_wanted.connect(self.stop_all.trigger)
        self.sessions.started.connect(self.show_session)
        self.sessions.questions_wanted.connect(self.questions.show_for)
        self.status.counted.connect(self._show_counts)
        self.sidebar.chosen.connect(self.show_session)
        self.sidebar.new.clicked.connect(lambda: self.new_session())
        self.sidebar.demos.clicked.connect(lambda: self.show_session(None))
        self.sidebar.stop_all.clicked.connect(self.stop_all.trigger)
        self.welcome.open_agent.clicked.connect(lambda: self.new_session())
        self.welcome.new_agent.clicked.connect(self.new_agent)
        self.welcome.demo_chosen.connect(self._start_demo)

    async def _ask_and_close(self) -> None:
        try:
            with self.questions.suspended():
                if await confirm_close(self, self.sessions, self.batches):
                    self.close_now()
        finally:
            self.is_closing = False

    def _leave_read_only(self) -> None:
        """Go back to the user's own folder: a session started in a temporary copy would be lost."""
        if isinstance(self.watcher.store, strands_sessions.ReadOnlyStore):
            self.open_store(Store())

    def _start_demo(self, spec: str) -> None:
        self._leave_read_only()
        work = self.batches.start_demo() if spec == orders.DEMO else self.sessions.start_demo(spec)
        background.spawn(self, work)

    def _show_about(self) -> None:
        from importlib.metadata import version

        text = tr("A desktop supervisor for AI agents that run on your machine.")
        MessageDialog(self, f"Mihari {version('mihari')}", text).open()

    def _show_first(self) -> None:
        if self.pages.currentWidget() is self.blank:
            self.sidebar.model.regroup()
            self.show_session(self.sidebar.neighbour(0))

    def _show_asking_session(self, session_id: str) -> None:
        """Show a question's session behind it, unless the person is typing or viewing a batch."""
        asker, shown = self.watcher.summaries[session_id], self.page.session.id
        has_draft = bool(shown and self.page.composer.box.text())
        keeps_page = has_draft or is_writing(self) or (asker.batch and not shown)
        if shown != session_id and not keeps_page:
            self.show_session(session_id)

    def _show_counts(self, working: int, waiting: int) -> None:
        self.setWindowTitle(f"({waiting}) Mihari" if waiting else "Mihari")
        self.sidebar.stop_all.setVisible(bool(working or waiting or self.batches.watcher.running))

    def _on_sessions_changed(self, session_ids: list[str]) -> None:
        shown = self.page.session.id
        if shown in session_ids and shown in self.watcher.summaries:
            self.page.feed.wake()
        elif shown in session_ids:
            self.show_session(None)

    def _on_notification_clicked(self, session_id: str) -> None:
        self.bring_to_front()
        if session_id:
            self.show_session(session_id)


def _agent_file(dragged: QMimeData) -> str | None:
    files = (url.toLocalFile() for url in dragged.urls())
    return next(filter(_is_agent_file, files), None)


def _is_agent_file(file: str) -> bool:
    name = Path(file).name.lower()
    return name.endswith((".py", ".toml")) or fnmatch.fnmatch(name, "langgraph*.json")
