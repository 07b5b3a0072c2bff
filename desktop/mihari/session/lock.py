"""Whoever holds a session's lock may append to it. One whose lock is free is not running.

Lock files stand together in one folder, and only while they are held, so that one watch
notices every run. Not `filelock`: looking must take a shared lock, or two lookers would
each take the other for a supervisor.
"""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path

from mihari import places

if sys.platform == "win32":
    from mihari.session.lock_windows import give_up, is_taken, take
else:
    import fcntl

    def is_taken(path: Path) -> bool:
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except OSError:
            return False
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:
            return True
        finally:
            os.close(descriptor)
        return False

    def take(path: Path) -> int | None:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file between our open and our lock.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
        os.close(descriptor)
        return None

    def give_up(path: Path, descriptor: int) -> None:
        with contextlib.suppress(OSError):
            path.unlink()
        os.close(descriptor)


def locks_folder(root: Path) -> Path:
    return root / ".locks"


def _lock_file(folder: Path) -> Path:
    return locks_folder(folder.parent) / folder.name


def is_held(folder: Path) -> bool:
    return is_taken(_lock_file(folder))


def wake_holder(folder: Path) -> None:
    """Continue the lock's holder, which may have been suspended with Ctrl-Z."""
    if sys.platform != "win32" and is_held(folder):
        with contextlib.suppress(OSError, ValueError):
            if (pid := int(_lock_file(folder).read_bytes())) > 0:
                os.kill(pid, signal.SIGCONT)


def held_in(root: Path) -> list[Path]:
    """The sessions that are running."""
    folders = (root / path.name for path in locks_folder(root).glob("*"))
    return [folder for folder in folders if is_held(folder)]


class BusyError(Exception):
    """Another process holds the lock."""


class Lock:
    def __init__(self, folder: Path, timeout: float = 0.05) -> None:
        self._path = _lock_file(folder)
        places.private_folder(self._path.parent)
        deadline = time.monotonic() + timeout
        while (descriptor := take(self._path)) is None:
            if time.monotonic() > deadline:
                raise BusyError(folder.name)
            time.sleep(0.003)
        self.descriptor = descriptor
        with contextlib.suppress(OSError):
            os.utime(self._path)  # A watcher may have looked at the new file too early.
            os.write(descriptor, b"%-10d" % os.getpid())

    def release(self) -> None:
        give_up(self._path, self.descriptor)

    def __enter__(self) -> "Lock":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
