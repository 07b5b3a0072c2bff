"""Follows the journal of the session that is shown, with all its rows."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mihari.session.journal import Follower
from mihari.ui.poller import Poller
from mihari.ui.session.overview import Overview
from mihari.words import MihariError

_CHUNK_SIZE = 500
_LIVE_INTERVAL_MS = 20


class SessionFeed(QObject):
    changed = Signal()

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._follower = Follower(folder)
        self.session = self._follower.session
        self.overview = Overview(self.session)
        self.is_ready = False
        """All that was written before it was opened has been read."""
        self.error: MihariError | None = None
        self._poller = Poller(self, self.poll, _LIVE_INTERVAL_MS)

    def poll(self) -> None:
        was = self._version()
        try:
            caught_up = self._poller.run_slice(self._read())
            self.error = None
        except MihariError as error:
            caught_up, self.error = True, error
        self.is_ready = self.is_ready or caught_up
        if self.session.live and not self.error:
            self._poller.poll_later()
        if self.is_ready and self._version() != was:
            self.changed.emit()

    def wake(self) -> None:
        """Read what the journal has gained, unless a poll is scheduled anyway."""
        if not self._poller.is_scheduled:
            self.poll()

    def close(self) -> None:
        self._poller.stop()

    def _version(self) -> object:
        return self.is_ready, self.error is None, self._follower.reader.offset, self.session.live

    def _read(self) -> Iterator[None]:
        while True:
            records = self._follower.poll(_CHUNK_SIZE)
            self.overview.sync()
            if len(records) < _CHUNK_SIZE:
                return
            yield
