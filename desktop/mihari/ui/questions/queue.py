"""Decides which question the person is asked, and when."""

import asyncio
import contextlib
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from mihari.session.summary import Summary
from mihari.ui import background
from mihari.ui.questions.banner import WaitingBanner
from mihari.ui.questions.pending import PendingQuestion, PendingQuestions
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.messages import finished
from mihari.ui.widgets.text import is_typing

if TYPE_CHECKING:
    from mihari.ui.questions.controller import DialogController
    from mihari.ui.questions.queue_dialog import QueueDialog

_RETRY_MS = 200


class QuestionQueue(QObject):
    """Opens one modal dialog at a time, for the oldest question that was not postponed."""

    about_to_ask = Signal(str)
    """A question of this session is about to be asked."""
    stop_all_wanted = Signal()

    def __init__(
        self, window: QWidget, watcher: SessionWatcher, batches: Mapping[str, Summary] | None = None
    ) -> None:
        super().__init__(window)
        self._batches = batches
        self._window, self._watcher = window, watcher
        self._pending = PendingQuestions(watcher)
        self._requested: list[list[PendingQuestion]] = []
        self._wants_queue = self._is_requested = self._closed = self._suspended = False
        self._only: Collection[str] | None = None
        self._controller: DialogController | None = None
        self._queue_dialog: QueueDialog | None = None
        self._work: asyncio.Task[bool] | None = None
        self.banner = WaitingBanner()
        self.banner.wanted.connect(self.show_for)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)
        watcher.changed.connect(self._on_changed)
        watcher.loaded.connect(self._advance)
        self._timer.start(0)

    @property
    def dialog(self) -> QDialog | None:
        """The question's dialog that is open, if one is."""
        return self._controller.dialog if self._controller else None

    def show_for(self, session_id: str) -> None:
        """Ask this session's questions now, even those that were postponed."""
        if self._controller and self._controller.session_id == session_id:
            return
        self._requested = [[each] for each in self._pending.of(session_id)]
        if self._requested:
            self._close_dialogs()

    def show_queue(self, session_ids: Collection[str] | None = None) -> None:
        """List the waiting questions of every session, or only of these."""
        self._wants_queue, self._requested, self._only = True, [], session_ids
        self._close_dialogs()

    def close(self) -> None:
        """Ask no more questions. They all go on waiting."""
        self._closed = True
        self._close_dialogs()

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """Ask no question meanwhile. One that was open comes back afterwards."""
        self._suspended = True
        self._close_dialogs()
        try:
            yield
        finally:
            self._suspended = False
            self._timer.start(0)

    def _close_dialogs(self) -> None:
        if self._controller:
            self._controller.dismiss()
        if self._queue_dialog:
            self._queue_dialog.reject()
        self._timer.start(0)

    def _on_changed(self, session_ids: list[str]) -> None:
        if self._pending.update(session_ids):
            self._timer.start(0)
            if self._queue_dialog:
                self._queue_dialog.refresh()
        if self._controller:
            self._controller.refresh()

    def _advance(self) -> None:
        if self._closed or self._suspended or (self._work and not self._work.done()):
            return
        self._is_requested = False
        if self._wants_queue:
            self._wants_queue = False
            self._work = background.spawn(self._window, self._show_queue_dialog())
        elif group := self._next_group():
            self._work = background.spawn(self._window, self._ask(group))
        else:
            return
        self._work.add_done_callback(lambda _: self._closed or self._timer.start(0))

    def _next_group(self) -> list[PendingQuestion]:
        while self._requested:
            if group := self._pending.still_waiting(self._requested.pop(0)):
                self.banner.hide()
                self._is_requested = True
                return group
        if not self._watcher.is_loaded or not self._watcher.is_own_store:
            return []
        due = [
            each
            for each in self._pending.all()
            if each.key not in self._pending.postponed
            and not (each.session.batch or (each.question.is_chat_turn and each.session.live))
        ]
        busy = QApplication.activeModalWidget() or QApplication.activePopupWidget()
        typing = not busy and is_typing(self._window)
        self.banner.show_for(due[0] if due and typing else None)
        if due and (busy or typing or self._window.isMinimized()):
            self._timer.start(_RETRY_MS)
            return []
        return due[:1]

    async def _ask(self, group: list[PendingQuestion]) -> None:
        from mihari.ui.questions.controller import DialogController

        keys = {each.key for each in group}
        # First, so that a question whose dialog can't be made isn't tried for ever.
        self._pending.postponed |= keys
        self._controller = DialogController(self._window, self._watcher.store, self._pending, group)
        try:
            self.about_to_ask.emit(self._controller.session_id)
            followed = self._watcher.followed(self._controller.session_id)
            outcome = await self._controller.run(
                followed, self.stop_all_wanted.emit, is_requested=self._is_requested
            )
        finally:
            self._controller = None
        match outcome:
            case "dismissed":
                self._pending.postponed -= keys
            case "tools":
                self._requested.insert(0, group)
            case "together":
                self._requested.insert(0, self._pending.approvals_of(group[0].session.id))
            case "queue":
                self._pending.postponed -= keys
                self.show_queue()

    async def _show_queue_dialog(self) -> None:
        from mihari.ui.questions.queue_dialog import QueueDialog

        dialog = self._queue_dialog = QueueDialog(
            self._window, self._pending, self._only, self._batches
        )
        await finished(dialog)
        self._queue_dialog = None
        if dialog.chosen:
            self._requested = [[dialog.chosen]]
        dialog.deleteLater()
