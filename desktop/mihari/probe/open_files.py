"""The files that the agent's code has open for writing, so that Stop loses nothing in them."""

import builtins
import contextlib
import functools
import io
import os
import stat
import weakref
from collections.abc import Callable
from typing import Any

from .imports import after_import

_plain: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()
_compressed: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


class _Opener:
    """Not a function, which would become a method where a class keeps `open` as an attribute."""

    def __init__(self, open: Callable[..., Any], files: Any) -> None:
        functools.update_wrapper(self, open)
        self._open, self._files = open, files

    def __call__(self, *args: Any, **options: Any) -> Any:
        file = self._open(*args, **options)
        with contextlib.suppress(OSError, ValueError, TypeError):
            # Flushing a pipe or a terminal could wait for ever.
            if file.writable() and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                self._files[id(file)] = file
        return file

    def __reduce__(self) -> str:
        return "open"


def track() -> None:
    builtins.open = io.open = _Opener(io.open, _plain)
    for name in ("gzip", "bz2", "lzma"):
        after_import(
            name, lambda module: setattr(module, "open", _Opener(module.open, _compressed))
        )


def flush() -> None:
    _for_each(_plain, lambda file: file.flush())


def finish() -> None:
    """A compressed file can be read only once it is closed."""
    _for_each(_compressed, lambda file: file.close())
    flush()


def _for_each(files: Any, action: Callable[[Any], object]) -> None:
    for reference in files.valuerefs():
        file = reference()
        if file is not None:
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                action(file)
