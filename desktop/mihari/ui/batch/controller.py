"""Starts batches, and shows one on its page."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from mihari.batch import control, orders
from mihari.batch import store as batch_store
from mihari.batch.records import Terms
from mihari.batch.report import Report
from mihari.ui import background
from mihari.ui.batch.watcher import BatchWatcher
from mihari.ui.watcher import SessionWatcher

if TYPE_CHECKING:
    from mihari.ui.batch.page import BatchPage


class BatchController(QObject):
    wanted = Signal(object)
    """A batch or a session to show, by its id; None if the one shown has gone."""
    questions_wanted = Signal(list)
    """Show the questions of the sessions with these ids."""
    changed = Signal()
    """`shown` may have changed."""

    def __init__(self, window: QWidget, pages: QStackedWidget, sessions: SessionWatcher) -> None:
        super().__init__(window)
        self._window, self._pages = window, pages
        self.watcher = BatchWatcher(sessions, self)
        self.page: BatchPage | None = None
        self._awaited = ""
        self._starting_demo = False
        self.watcher.changed.connect(self._on_changed)
        self.watcher.changed.connect(self.changed)
        pages.currentChanged.connect(self.changed)

    @property
    def shown(self) -> Report | None:
        """The report of the batch whose page is shown, if one is."""
        if self.page is None or self._pages.currentWidget() is not self.page:
            return None
        return self.watcher.reports.get(self.page.id)

    @property
    def shown_page(self) -> "BatchPage | None":
        return self.page if self.shown else None

    def show(self, batch_id: str) -> None:
        """Show a batch. The page is made on first use, since it imports dialogs."""
        from mihari.ui.batch.page import BatchPage

        if self.page is None:
            self.page = BatchPage(self.watcher)
            self.page.session_wanted.connect(self.wanted.emit)
            self.page.questions_wanted.connect(self.questions_wanted)
            self.page.changed.connect(self.changed)
            self._pages.addWidget(self.page)
        self._pages.setCurrentWidget(self.page)
        self.page.open(batch_id)

    def new_batch(self) -> None:
        from mihari.ui.batch.new_batch import NewBatchDialog

        dialog = NewBatchDialog(self._window, self.watcher)
        dialog.started.connect(self._show_once_listed)
        dialog.open()

    async def start_demo(self) -> None:
        def start() -> str:
            terms = Terms(jobs=orders.DEMO_JOBS)
            return control.start(orders.new_batch(store, orders.DEMO, tasks, terms)).name

        store, tasks = self.watcher.sessions.store, orders.demo_tasks()
        if not self._starting_demo:  # A double click starts one.
            self._starting_demo = True
            try:
                self._show_once_listed(await background.call(start))
            finally:
                self._starting_demo = False

    async def stop_runners(self) -> None:
        running = batch_store.running(self.watcher.sessions.store)
        await asyncio.gather(*(background.call(control.stop, folder) for folder in running))

    def _show_once_listed(self, batch_id: str) -> None:
        self._awaited = batch_id
        self._on_changed()

    def _on_changed(self) -> None:
        if self._awaited in self.watcher.reports:
            awaited, self._awaited = self._awaited, ""
            self.wanted.emit(awaited)
        elif self.page and self.page.isVisible() and self.page.id not in self.watcher.reports:
            self.wanted.emit(None)
