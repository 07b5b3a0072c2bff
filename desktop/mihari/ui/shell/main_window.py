"""Completes the window, and connects its parts to each other."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog

from mihari import settings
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
from mihari.ui.shell.frame import Frame
from mihari.ui.shell.menus import Menus
from mihari.ui.shell.notifications import Notifier
from mihari.ui.shell.sidebar import Listing
from mihari.ui.widgets import theme
from mihari.ui.widgets.text import is_writing
from mihari.words import tr


class Workbench(QObject):
    closed = Signal()

    def __init__(self, frame: Frame, store: Store) -> None:
        super().__init__(frame)
        self.frame = frame
        self.watcher, self.sidebar = frame.watcher, frame.sidebar
        self.welcome, self.status = frame.welcome, frame.status
        self.watcher.open(store)
        self.sessions = SessionController(frame, self.watcher)
        self.batches = BatchController(frame, self.watcher)
        self.actions = SessionActions(self.sessions, self.batches)
        self.questions = QuestionQueue(frame, self.watcher, self.batches.watcher.entries)
        self.listing = Listing(self.sidebar, self.batches.watcher)
        self.page = SessionPage(self.sessions, self.actions)
        self.history = HistoryActions(self)
        self.notifier = Notifier(frame, self.batches.watcher)
        self.menus = Menus(self)
        self.is_leaving = False
        frame.may_close = False
        frame.pages.addWidget(self.page)
        frame.remember("pane", self.page.splitter)
        self._connect()

    def show_session(self, session_id: str | None) -> None:
        """Or a batch, by its id. With None, the demos."""
        self.listing.select(session_id)
        if session_id is None:
            self.page.close_session()
            self.frame.pages.setCurrentWidget(self.welcome)
        elif session_id in self.batches.watcher.reports:
            self.page.close_session()
            self.batches.show(session_id)
        else:
            self.frame.pages.setCurrentWidget(self.page)
            self.page.open(self.watcher.folder(session_id))

    def new_session(self, agent: str = "") -> None:
        from mihari.ui.session.new_session import NewSessionDialog

        self._leave_read_only()
        store = self.watcher.store
        own = self.watcher.summaries.values() if store.root == Store().root else ()
        dialog = NewSessionDialog(self.frame, self.sessions, store, own)
        if agent:
            dialog.picker.choose(agent)
        dialog.open()

    def new_batch(self) -> None:
        self._leave_read_only()
        self.batches.new_batch()

    def new_agent(self) -> None:
        from mihari.ui.agents.form import AgentForm

        form = AgentForm(self.frame)
        form.saved.connect(self.new_session, Qt.ConnectionType.QueuedConnection)
        form.open()

    def edit_rules(self) -> None:
        from mihari.ui.rules.dialog import RulesDialog

        batch = self.batches.shown
        header = batch.state.plan.session if batch else self.page.session.header
        RulesDialog(self.frame, self.watcher, header.agent if header else None).open()

    async def edit_settings(self) -> None:
        from mihari.ui.shell.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self.frame, settings.load())
        dialog.saved.connect(lambda chosen: theme.choose(chosen.theme))
        dialog.open()

    def browse_for_store(self) -> None:
        here = strands_sessions.place_of(self.watcher.store)
        dialog = QFileDialog(self.frame, tr("Open a sessions folder"), str(here))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.open_folder)
        dialog.open()

    def open_folder(self, folder: str) -> None:
        """Of Mihari's sessions, or of Strands' own."""

        async def read() -> None:
            self.open_store(await background.call(strands_sessions.open_folder, Path(folder)))

        self.sessions.spawn(read())

    def open_store(self, store: Store) -> None:
        self.page.close_session()
        self.listing.select(None)
        self.sidebar.search.clear()
        self.frame.pages.setCurrentWidget(self.frame.blank)
        self.watcher.open(store)

    async def stop_all(self) -> None:
        await self.sessions.stop_all()

    async def leave(self) -> None:
        if self.is_leaving:
            return
        self.is_leaving = True
        try:
            with self.questions.suspended():
                if await confirm_close(self.frame, self.watcher, self.sessions, self.batches):
                    self.close()
        finally:
            self.is_leaving = False

    def close(self) -> None:
        """At once, leaving every session as it is."""
        self.questions.close()
        self.watcher.close()
        self.batches.watcher.close()
        self.page.close_session()
        self.frame.may_close = True
        self.frame.close()
        self.closed.emit()

    def _connect(self) -> None:
        self.frame.close_wanted.connect(lambda: background.spawn(self.frame, self.leave()))
        self.frame.file_dropped.connect(self.new_session)
        self.watcher.changed.connect(self._follow_changes)
        self.batches.watcher.loaded.connect(self._show_first)
        self.batches.watcher.changed.connect(self.status.count_soon)
        self.batches.wanted.connect(self.show_session)
        self.batches.questions_wanted.connect(self.questions.show_queue)
        self.notifier.wanted.connect(self.show_session)
        self.questions.about_to_ask.connect(self._show_asker)
        self.questions.stop_all_wanted.connect(self.menus.stop_all.trigger)
        self.sessions.started.connect(self.show_session)
        self.sessions.questions_wanted.connect(self.questions.show_for)
        self.status.counted.connect(self._show_counts)
        self.listing.chosen.connect(self.show_session)
        self.sidebar.new.clicked.connect(self.menus.new_session.trigger)
        self.sidebar.demos.clicked.connect(self.menus.demos.trigger)
        self.sidebar.stop_all.clicked.connect(self.menus.stop_all.trigger)
        self.welcome.open_agent.clicked.connect(self.menus.new_session.trigger)
        self.welcome.new_agent.clicked.connect(self.new_agent)
        self.welcome.demo_chosen.connect(self._start_demo)

    def _leave_read_only(self) -> None:
        """What was started in a temporary copy would be lost with it."""
        if isinstance(self.watcher.store, strands_sessions.ReadOnlyStore):
            self.open_store(Store())

    def _start_demo(self, spec: str) -> None:
        self._leave_read_only()
        is_batch = spec == orders.DEMO
        self.sessions.spawn(
            self.batches.start_demo() if is_batch else self.sessions.start_demo(spec)
        )

    def _show_first(self) -> None:
        if self.frame.pages.currentWidget() is self.frame.blank:
            self.listing.model.regroup()
            self.show_session(self.listing.neighbour(0))

    def _show_asker(self, session_id: str) -> None:
        """So that what shows beside a question belongs to it. A batch's page stays."""
        asker, shown = self.watcher.summaries[session_id], self.page.session.id
        has_draft = bool(shown and self.page.composer.box.text())
        keeps_page = has_draft or is_writing(self.frame) or (asker.batch and not shown)
        if shown != session_id and not keeps_page:
            self.show_session(session_id)

    def _follow_changes(self, session_ids: list[str]) -> None:
        shown = self.page.session.id
        if shown in session_ids and shown in self.watcher.summaries:
            self.page.feed.wake()
        elif shown in session_ids:
            self.show_session(None)

    def _show_counts(self, working: int, waiting: int) -> None:
        self.frame.setWindowTitle(f"({waiting}) Mihari" if waiting else "Mihari")
        self.sidebar.stop_all.setVisible(bool(working or waiting or self.batches.watcher.running))
