"""Whoever holds a session's lock may append to it. One whose lock is free is not running.

Lock files stand together in one folder, and only while they are held, so that one watch
notices every run. Not `filelock`: looking must take a shared lock, or two lookers would
each take the other for a supervisor.
"""

import contextlib
import os
import sys
import time
from pathlib import Path

from mihari import places

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int, *, shared: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _take(descriptor: int, *, shared: bool) -> None:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


def locks_folder(root: Path) -> Path:
    return root / ".locks"


def _lock_file(folder: Path) -> Path:
    return locks_folder(folder.parent) / folder.name


def is_held(folder: Path) -> bool:
    try:
        descriptor = os.open(_lock_file(folder), os.O_RDONLY)
    except OSError:
        return False
    try:
        _take(descriptor, shared=True)
    except OSError:
        return True
    finally:
        os.close(descriptor)
    return False


def held_in(root: Path) -> list[Path]:
    """The sessions that are running."""
    folders = (root / path.name for path in locks_folder(root).glob("*"))
    return [folder for folder in folders if is_held(folder)]


class BusyError(Exception):
    """Another process holds the lock."""


class Lock:
    def __init__(self, folder: Path, patience: float = 0.05) -> None:
        self._path = _lock_file(folder)
        places.private_folder(self._path.parent)
        deadline = time.monotonic() + patience
        while not self._try():
            if time.monotonic() > deadline:
                raise BusyError(folder.name)
            time.sleep(0.003)

    def _try(self) -> bool:
        self.descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(OSError):
            _take(self.descriptor, shared=False)
            # The last holder may have removed the file between our open and our lock.
            if os.path.samestat(os.fstat(self.descriptor), self._path.stat()):
                os.utime(self._path)  # A watcher may have looked at the new file too early.
                return True
        os.close(self.descriptor)
        return False

    def release(self) -> None:
        if sys.platform == "win32":
            os.close(self.descriptor)
        with contextlib.suppress(OSError):
            self._path.unlink()
        if sys.platform != "win32":
            os.close(self.descriptor)

    def __enter__(self) -> "Lock":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
