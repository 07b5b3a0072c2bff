"""The files that the agent's code has open for writing, so that Stop loses nothing in them."""

import builtins
import contextlib
import functools
import gc
import io
import os
import stat
import sys
import weakref
from collections.abc import Callable, Iterable
from typing import IO, Any

File = IO[Any]

_COMPRESSED = {"gzip": "GzipFile", "bz2": "BZ2File", "lzma": "LZMAFile"}
_opened: "weakref.WeakValueDictionary[int, File]" = weakref.WeakValueDictionary()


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


def flush() -> None:
    """Flush what `open` has opened. This is quick enough to do before every call."""
    _for_each((reference() for reference in _opened.valuerefs()), lambda file: file.flush())


def flush_all() -> None:
    """Flush those, and the text wrappers that code has put around its files."""
    _for_each(_instances_of({io.TextIOWrapper}), lambda file: file.flush())
    flush()


def finish() -> None:
    """Flush everything, and close compressed files, which can't be read until then."""
    flush_all()
    kinds = {getattr(sys.modules.get(module), name, None) for module, name in _COMPRESSED.items()}
    _for_each(_instances_of(kinds), lambda file: file.close())
    flush()


def _instances_of(kinds: set[Any]) -> list[File]:
    return [each for each in gc.get_objects() if type(each) in kinds and _writes_to_disk(each)]


def _writes_to_disk(file: File) -> bool:
    """Whether it writes to a regular file. Flushing a pipe or a terminal could wait for ever."""
    try:
        return file.writable() and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except (OSError, ValueError, TypeError, AttributeError):
        return False


def _for_each(files: Iterable[File | None], action: Callable[[File], object]) -> None:
    for file in files:
        if file is not None:
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                action(file)
