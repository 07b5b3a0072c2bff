"""Wrapping a framework's methods, as soon as the user's code has imported it and not before."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Method = Callable[..., Any]
"""A framework's own, which a wrapper is given to call."""


class _Watcher:
    def __init__(self, name: str, then: Callable[[ModuleType], None]) -> None:
        self._name = name
        self._then = then
        self._looking = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._looking:
            return None
        self._looking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._looking = False
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_then(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                self._then(module)

        spec.loader.exec_module = execute_then  # type: ignore[method-assign]
        return spec


def after_import(name: str, then: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        then(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, then))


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
