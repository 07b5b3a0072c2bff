"""Noticing time in which this process did not run, as while the machine slept.

Monotonic clocks disagree between systems on whether that time passes, so a thread keeps looking.
"""

import threading
import time

_TICK = 0.25
_SHORTEST_SLEEP = 2.0


class SleepWatch:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_look = time.time()
        self._slept = 0.0
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def take(self) -> float:
        """The seconds slept since this was last called."""
        self._look()
        with self._lock:
            slept, self._slept = self._slept, 0.0
        return slept

    def _keep_looking(self) -> None:
        while True:
            time.sleep(_TICK)
            self._look()

    def _look(self) -> None:
        with self._lock:
            now = time.time()
            if now - self._last_look > _SHORTEST_SLEEP:
                self._slept += now - self._last_look
            self._last_look = now
