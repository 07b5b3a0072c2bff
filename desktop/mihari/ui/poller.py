"""Runs long or repeated work on the window's thread, in slices too short to stall it.

A thread would not do: one that decodes JSON holds the GIL against every repaint.
"""

import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Qt, QTimer

_SLICE_SECONDS = 0.008
_BETWEEN_SLICES_MS = 1


class Poller(QObject):
    """Schedules calls of `poll`, which passes its work to `run_slice`."""

    def __init__(self, parent: QObject, poll: Callable[[], object], interval_ms: int = 1) -> None:
        super().__init__(parent)
        self._interval_ms = interval_ms
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(poll)

    @property
    def is_scheduled(self) -> bool:
        return self._timer.isActive()

    def run_slice(self, steps: Iterator[None]) -> bool:
        """Advance `steps` for one slice. Returns True if they ended; else polls again at once."""
        deadline = time.monotonic() + _SLICE_SECONDS
        for _ in steps:
            if time.monotonic() >= deadline:
                self._timer.start(_BETWEEN_SLICES_MS)
                return False
        return True

    def poll_soon(self) -> None:
        """Poll in the next turn of the event loop."""
        self._timer.start(0)

    def poll_later(self) -> None:
        """Poll after the interval, unless a poll is scheduled already."""
        if not self.is_scheduled:
            self._timer.start(self._interval_ms)

    def stop(self) -> None:
        self._timer.stop()
