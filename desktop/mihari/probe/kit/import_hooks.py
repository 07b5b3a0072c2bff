"""Acting when the user's code imports a module, and never importing it first.

This is loaded at the start of every Python, so it imports next to nothing: see `boot.py`.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_before: dict[str, Callable[[], object]] = {}
_after: dict[str, list[Callable[[ModuleType], None]]] = {}
_being_found: set[str] = set()
_being_loaded: set[str] = set()


def before_import(package: str, action: Callable[[], object]) -> None:
    """Act before any module of a package runs. The action may still call `after_import` for it."""
    if package in sys.modules:
        action()
    else:
        _before[package] = action


def after_import(name: str, action: Callable[[ModuleType], None]) -> None:
    if name in sys.modules and name not in _being_loaded:
        action(sys.modules[name])
    else:
        _after.setdefault(name, []).append(action)


class _Finder:
    """Has the other finders find a module, and adds the actions to its loading.

    None runs here: a finder holds Python's global import lock, so an import could deadlock.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_watched = name in _after or name.partition(".")[0] in _before
        if not is_watched or name in _being_found:
            return None
        _being_found.add(name)
        try:
            finders = (each for each in list(sys.meta_path) if hasattr(each, "find_spec"))
            spec = next(
                filter(None, (each.find_spec(name, path, target) for each in finders)), None
            )
        finally:
            _being_found.discard(name)
        if spec and spec.loader:
            _add_actions(spec.loader, name)
        return spec


def _add_actions(loader: Any, name: str) -> None:
    execute, package = loader.exec_module, name.partition(".")[0]

    def execute_with_actions(module: ModuleType) -> None:
        if module.__name__ != name:  # A zip file's modules share one loader.
            execute(module)
            return
        _being_loaded.add(name)
        try:
            _before.get(package, lambda: None)()
            _before.pop(package, None)
            execute(module)
        finally:
            _being_loaded.discard(name)
        for action in _after.get(name, []):
            action(module)

    loader.exec_module = execute_with_actions


sys.meta_path.insert(0, _Finder())
