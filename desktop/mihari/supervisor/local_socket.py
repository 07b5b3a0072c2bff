"""A Unix socket or a named pipe that is private to the user."""

import contextlib
import os
import socket
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from mihari.words import MihariError


def address_named(name: str) -> str:
    if sys.platform == "win32":
        return rf"\\.\pipe\mihari-{name}"
    # Not in the session's folder, whose path may be too long for a socket; and not under
    # TMPDIR or XDG_RUNTIME_DIR, on which cron and the desktop disagree.
    sockets = Path(f"/tmp/mihari-{os.getuid()}")
    sockets.mkdir(mode=0o700, exist_ok=True)
    status = sockets.lstat()
    if status.st_uid != os.getuid() or status.st_mode != stat.S_IFDIR | 0o700:
        raise MihariError("{path} is not private to you. Remove it.", path=str(sockets))
    return str(sockets / name)


@contextlib.contextmanager
def listening(address: str, serve: Callable[[Any], None]) -> Iterator[None]:
    """Serve each connection on a thread of its own. Nobody else may be using the address."""
    if sys.platform != "win32":
        Path(address).unlink(missing_ok=True)
    closing = threading.Event()

    def accept() -> None:
        with contextlib.suppress(OSError):
            while not closing.is_set():
                threading.Thread(target=serve, args=[listener.accept()], daemon=True).start()

    with Listener(address, backlog=64) as listener:
        accepting = threading.Thread(target=accept, daemon=True)
        accepting.start()
        try:
            yield
        finally:
            closing.set()  # A waiting `accept` would keep the address in use.
            with contextlib.suppress(OSError), Client(address):
                accepting.join(1)


def socket_of(connection: Any) -> socket.socket | None:
    """A copy of a connection's socket. None for a named pipe."""
    return None if sys.platform == "win32" else socket.socket(fileno=os.dup(connection.fileno()))
