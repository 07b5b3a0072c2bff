"""One window for each Mihari folder. A second launch brings the first one forward."""

import hashlib
import os
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from mihari import places

_PATIENCE_MS = 1000


class Instance(QObject):
    called = Signal(str)
    """By a later launch, with the sessions folder that it named, if any."""

    def __init__(self) -> None:
        super().__init__()
        home = places.private_folder(places.home())
        self._name = "mihari-" + hashlib.sha256(os.fsencode(home)).hexdigest()[:16]
        self._lock = QLockFile(str(home / "window.lock"))
        self._lock.setStaleLockTime(0)
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._hear)

    def claim(self, sessions: Path | None) -> bool:
        """Whether to open a window. If one is open already, it has been called."""
        if self._lock.tryLock(0):
            QLocalServer.removeServer(self._name)
            self._server.listen(self._name)
            return True
        socket = QLocalSocket()
        socket.connectToServer(self._name)
        if not socket.waitForConnected(_PATIENCE_MS):
            return True
        socket.write((os.fsencode(sessions.resolve()) if sessions else b"") + b"\n")
        socket.waitForBytesWritten(_PATIENCE_MS)
        return False

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _hear(self) -> None:
        socket = self._server.nextPendingConnection()

        def read() -> None:
            if socket.canReadLine():
                self.called.emit(os.fsdecode(bytes(socket.readLine().data())[:-1]))

        socket.readyRead.connect(read)
        socket.disconnected.connect(socket.deleteLater)
        read()
