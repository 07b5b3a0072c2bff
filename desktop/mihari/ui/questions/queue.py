"""Which question is put to the person, and when."""

import asyncio
import contextlib
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from mihari.session.store import Store
from mihari.session.summary import Summary
from mihari.ui import background
from mihari.ui.questions.pending import Queue, Waiting
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.messages import finished

if TYPE_CHECKING:
    from mihari.ui.questions.controller import Sitting
    from mihari.ui.questions.queue_dialog import QueueDialog

_RETRY_MS = 200


class QuestionDesk(QObject):
    """Opens one modal dialog at a time, for the oldest question that was not put off."""

    asking = Signal(str)
    """A question of this session is about to be put."""
    stop_all_wanted = Signal()

    def __init__(
        self, window: QWidget, watcher: SessionWatcher, batches: Mapping[str, Summary] | None = None
    ) -> None:
        super().__init__(window)
        self._batches = batches
        self._window, self._watcher = window, watcher
        self._queue = Queue(watcher)
        self._asked_for: list[list[Waiting]] = []
        self._wants_queue = self._closed = self._aside = False
        self._only: Collection[str] | None = None
        self._sitting: Sitting | None = None
        self._listing: QueueDialog | None = None
        self._work: asyncio.Task[bool] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._go_on)
        watcher.changed.connect(self._on_changed)
        watcher.loaded.connect(self._go_on)
        self._timer.start(0)

    @property
    def dialog(self) -> QDialog | None:
        """The question's dialog that is open, if one is."""
        return self._sitting.dialog if self._sitting else None

    def show_for(self, session_id: str) -> None:
        """Put this session's questions now, even those that were put off."""
        if self._sitting and self._sitting.session_id == session_id:
            return
        self._asked_for = [[each] for each in self._queue.of(session_id)]
        if self._asked_for:
            self._make_way()

    def show_queue(self, session_ids: Collection[str] | None = None) -> None:
        """Of every session, or only of these."""
        self._wants_queue, self._asked_for, self._only = True, [], session_ids
        self._make_way()

    def close(self) -> None:
        """Put no more questions. They all go on waiting."""
        self._closed = True
        self._make_way()

    @contextlib.contextmanager
    def standing_aside(self) -> Iterator[None]:
        """No question is put meanwhile. One that was open comes back afterwards."""
        self._aside = True
        self._make_way()
        try:
            yield
        finally:
            self._aside = False
            self._timer.start(0)

    def _make_way(self) -> None:
        if self._sitting:
            self._sitting.dismiss()
        if self._listing:
            self._listing.reject()
        self._timer.start(0)

    def _on_changed(self, session_ids: list[str]) -> None:
        if self._queue.update(session_ids):
            self._timer.start(0)
            if self._listing:
                self._listing.refresh()
        if self._sitting:
            self._sitting.refresh()

    def _go_on(self) -> None:
        if self._closed or self._aside or (self._work and not self._work.done()):
            return
        if self._wants_queue:
            self._wants_queue = False
            self._work = background.spawn(self._window, self._list())
        elif group := self._next():
            self._work = background.spawn(self._window, self._put(group))
        else:
            return
        self._work.add_done_callback(lambda _: self._closed or self._timer.start(0))

    def _next(self) -> list[Waiting]:
        while self._asked_for:
            if group := self._queue.still_waiting(self._asked_for.pop(0)):
                return group
        if not self._watcher.is_loaded or self._watcher.store.root != Store().root:
            return []
        due = [
            each
            for each in self._queue.all()
            if each.key not in self._queue.put_off and not each.session.batch
        ]
        busy = QApplication.activeModalWidget() or QApplication.activePopupWidget()
        if due and (busy or self._window.isMinimized()):
            self._timer.start(_RETRY_MS)
            return []
        return due[:1]

    async def _put(self, group: list[Waiting]) -> None:
        from mihari.ui.questions.controller import Sitting

        keys = {each.key for each in group}
        # First, so that a question whose dialog can't be made isn't tried for ever.
        self._queue.put_off |= keys
        self._sitting = Sitting(self._window, self._watcher.store, self._queue, group)
        try:
            self.asking.emit(self._sitting.session_id)
            followed = self._watcher.followed(self._sitting.session_id)
            outcome = await self._sitting.hold(followed, self.stop_all_wanted.emit)
        finally:
            self._sitting = None
        match outcome:
            case "dismissed":
                self._queue.put_off -= keys
            case "again":
                self._asked_for.insert(0, group)
            case "together":
                self._asked_for.insert(0, self._queue.approvals_of(group[0].session.id))
            case "queue":
                self._queue.put_off -= keys
                self.show_queue()

    async def _list(self) -> None:
        from mihari.ui.questions.queue_dialog import QueueDialog

        dialog = self._listing = QueueDialog(self._window, self._queue, self._only, self._batches)
        await finished(dialog)
        self._listing = None
        if dialog.chosen:
            self._asked_for = [[dialog.chosen]]
        dialog.deleteLater()
