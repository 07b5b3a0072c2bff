"""The files that the agent's code has open for writing, so that Stop loses nothing in them."""

import builtins
import contextlib
import functools
import gc
import io
import os
import stat
import weakref
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import IO, Any

from .kit.import_hooks import after_import
from .kit.wrapping import Method, wrap

File = IO[Any]

_COMPRESSED = {"gzip": "GzipFile", "bz2": "BZ2File", "lzma": "LZMAFile"}
_opened: "weakref.WeakValueDictionary[int, File]" = weakref.WeakValueDictionary()
_compressed: "weakref.WeakValueDictionary[int, File]" = weakref.WeakValueDictionary()


class _Opener:
    """Stands for `open`. A function would become a method where a class keeps it."""

    def __init__(self, open: Callable[..., File]) -> None:
        functools.update_wrapper(self, open)
        self._open = open

    def __call__(self, *args: object, **options: object) -> File:
        file = self._open(*args, **options)
        if _writes_to_disk(file):
            _opened[id(file)] = file
        return file

    def __reduce__(self) -> str:
        return "open"


def track() -> None:
    builtins.open = io.open = _Opener(io.open)  # type: ignore[assignment]
    for module in _COMPRESSED:
        after_import(module, _track_compressed)


def forget_all() -> None:
    """After a fork: what the files hold is the parent's to write."""
    _opened.clear()
    _compressed.clear()


def _track_compressed(module: ModuleType) -> None:
    def initialize(original: Method, file: File, *args: object, **options: object) -> None:
        original(file, *args, **options)
        if _writes_to_disk(file):
            _compressed[id(file)] = file

    wrap(getattr(module, _COMPRESSED[module.__name__]), "__init__", initialize)


def flush() -> None:
    """Flush what `open` has opened. This is quick enough to do before every call."""
    _for_each(_alive(_opened), lambda file: file.flush())


def flush_all() -> None:
    """Flush those, and the text wrappers that code has put around its files."""
    binary = list(filter(_writes_to_disk, _alive(_opened) + _alive(_compressed)))
    # A search of the heap takes much of the time that Stop allows, so it is made only if need be.
    if binary := [each for each in binary if not isinstance(each, io.TextIOWrapper)]:
        wrappers = [each for each in gc.get_referrers(*binary) if type(each) is io.TextIOWrapper]
        _for_each(wrappers, lambda file: file.flush())
    flush()


def finish() -> None:
    flush_all()
    close_compressed()


def close_compressed() -> None:
    """Close compressed files, which can't be read until then."""
    _for_each(_alive(_compressed), lambda file: file.close())
    flush()


def _alive(files: "weakref.WeakValueDictionary[int, File]") -> list[File]:
    return [file for reference in files.valuerefs() if (file := reference()) is not None]


def _writes_to_disk(file: File) -> bool:
    """Whether it writes to a regular file. Flushing a pipe or a terminal could wait for ever."""
    try:
        return file.writable() and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except (OSError, ValueError, TypeError, AttributeError):
        return False


def _for_each(files: Iterable[File], action: Callable[[File], object]) -> None:
    for file in files:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            action(file)
