"""One window for each Mihari folder. A second launch brings the first one forward."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, Signal

from mihari import places

if TYPE_CHECKING:
    from PySide6.QtNetwork import QLocalServer

_PATIENCE_SECONDS = 5
_ATTEMPT_MS = 1000


class Instance(QObject):
    """QtNetwork and hashlib are slow to import, and the first paint needs only the lock."""

    called = Signal(str)
    """By a later launch, with the sessions folder that it named, if any."""

    def __init__(self) -> None:
        super().__init__()
        self._home = places.private_folder(places.home())
        self._lock = QLockFile(str(self._home / "window.lock"))
        self._lock.setStaleLockTime(0)
        self._server: QLocalServer | None = None

    def claim(self, sessions: Path | None) -> bool:
        """Whether to open a window. If one is open already, it has been called."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._lock.tryLock(0):
            if self._call(sessions):
                return False
            is_held = self._lock.error() == QLockFile.LockError.LockFailedError
            if not is_held or time.monotonic() > deadline:
                break
            time.sleep(0.02)  # The other window is still opening, or is closing.
        return True

    def listen(self) -> None:
        from PySide6.QtNetwork import QLocalServer

        if self._lock.isLocked():
            QLocalServer.removeServer(self._name())
            self._server = QLocalServer(self)
            self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
            self._server.newConnection.connect(self._hear)
            self._server.listen(self._name())

    def release(self) -> None:
        if self._server:
            self._server.close()
        self._lock.unlock()

    def _name(self) -> str:
        import hashlib

        return "mihari-" + hashlib.sha256(os.fsencode(self._home)).hexdigest()[:16]

    def _call(self, sessions: Path | None) -> bool:
        from PySide6.QtNetwork import QLocalSocket

        socket = QLocalSocket()
        socket.connectToServer(self._name())
        if not socket.waitForConnected(_ATTEMPT_MS):
            return False
        socket.write((os.fsencode(sessions.resolve()) if sessions else b"") + b"\n")
        socket.waitForBytesWritten(_ATTEMPT_MS)
        return True

    def _hear(self) -> None:
        assert self._server
        socket = self._server.nextPendingConnection()

        def read() -> None:
            if socket.canReadLine():
                self.called.emit(os.fsdecode(bytes(socket.readLine().data())[:-1]))

        socket.readyRead.connect(read)
        socket.disconnected.connect(socket.deleteLater)
        read()
