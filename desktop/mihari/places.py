"""Where Mihari keeps things."""

import contextlib
import functools
import os
import sys
import time
from importlib import import_module
from pathlib import Path

import platformdirs


def home() -> Path:
    """The per-user folder of sessions, agents and settings."""
    chosen = os.environ.get("MIHARI_HOME")
    folder = Path(chosen) if chosen else platformdirs.user_data_path("mihari", appauthor=False)
    return folder.expanduser().resolve()


def resource(*parts: str) -> Path:
    """A file or folder that ships with Mihari."""
    return Path(import_module("mihari.resources").__path__[0], *parts)


def private_folder(path: Path) -> Path:
    """Make `path` and its missing parents, readable by this user alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def move(source: Path, target: Path) -> None:
    """Rename, and retry on Windows while a reader or a virus scanner has the file open."""
    deadline = time.monotonic() + 2
    while sys.platform == "win32" and time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.005)
    return os.replace(source, target)


def sync(descriptor: int) -> None:
    """Returns once the file is on the disk itself. On macOS, `fsync` leaves it in a cache."""
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):  # Network drives don't have it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def replace_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Write a private file so that a reader, or a crash, sees the old content or the new.

    With `durable`, so does a power cut.
    """
    draft = private_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}"
    try:
        with open(draft, "xb", opener=functools.partial(os.open, mode=0o600)) as file:
            file.write(content)
            file.flush()
            if durable:
                sync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
