"""One window for each Mihari folder. A second launch brings the first one forward."""

import hashlib
import os
import time
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from mihari import places
from mihari.session.lock import BusyError, Lock

_TIMEOUT_SECONDS = 5
_ATTEMPT_MS = 1000


class SingleInstance(QObject):
    launched_again = Signal(str)
    """With the sessions folder that the later launch named, if any."""

    def __init__(self) -> None:
        super().__init__()
        self._home = places.private_folder(places.home())
        self._lock: Lock | None = None  # Not a QLockFile, which waits for the disk.
        self._server: QLocalServer | None = None

    def claim(self, sessions: Path | None) -> bool:
        """Take the lock and return True; or signal the window that has it, and return False."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while self._lock is None and time.monotonic() < deadline:
            try:
                self._lock = Lock(self._home / "window")
            except BusyError:  # If the other window doesn't listen, it is opening or closing.
                if self._signal_first(sessions):
                    return False
            except OSError:  # A folder that can't be written can still be read.
                break
        return True

    def listen(self) -> None:
        if self._lock:
            QLocalServer.removeServer(self._name())
            self._server = QLocalServer(self)
            self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
            self._server.newConnection.connect(self._on_connection)
            self._server.listen(self._name())

    def release(self) -> None:
        if self._server:
            self._server.close()
        if self._lock:
            self._lock.release()

    def _name(self) -> str:
        return "mihari-" + hashlib.sha256(os.fsencode(self._home)).hexdigest()[:16]

    def _signal_first(self, sessions: Path | None) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._name())
        if not socket.waitForConnected(_ATTEMPT_MS):
            return False
        socket.write((os.fsencode(sessions.resolve()) if sessions else b"") + b"\n")
        socket.waitForBytesWritten(_ATTEMPT_MS)
        return True

    def _on_connection(self) -> None:
        assert self._server
        socket = self._server.nextPendingConnection()

        def read() -> None:
            if socket.canReadLine():
                self.launched_again.emit(os.fsdecode(bytes(socket.readLine().data())[:-1]))

        socket.readyRead.connect(read)
        socket.disconnected.connect(socket.deleteLater)
        read()
