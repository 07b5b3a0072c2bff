"""Wrapping a library's methods. This is loaded early, so it imports little: see `boot.py`."""

from __future__ import annotations

import functools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

Method: TypeAlias = "Callable[..., Any]"
"""A library's own, which a wrapper is given to call."""


def wrap(owner: object, name: str, around: Method) -> None:
    """Replace a method with `around(original, self, …)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(self: object, /, *args: object, **kwargs: object) -> object:
        return around(original, self, *args, **kwargs)

    setattr(owner, name, wrapped)


def for_each_subclass(base: Any, treat: Callable[[type], None]) -> None:
    """Those that there are, parents first, and each later one as it is made."""
    own = vars(base).get("__init_subclass__")

    def on_subclass(kind: type, /, **options: object) -> None:
        before = own.__get__(None, kind) if own else super(base, kind).__init_subclass__
        before(**options)
        treat(kind)

    base.__init_subclass__ = classmethod(on_subclass)
    kinds = base.__subclasses__()
    for kind in kinds:
        treat(kind)
        kinds += [each for each in kind.__subclasses__() if each not in kinds]
