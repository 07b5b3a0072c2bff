"""Telling the user's own modules from libraries."""

import os
import sys
import sysconfig
from types import ModuleType

_PROBE = os.path.dirname(os.path.dirname(__file__))
_LIBRARIES = (_PROBE, sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")

_found: tuple[int, list[ModuleType]] = (0, [])


def is_own_file(path: str) -> bool:
    return not (path.startswith(_LIBRARIES) or "site-packages" in path)


def modules() -> list[ModuleType]:
    """Those of the user's that are loaded."""
    global _found
    if _found[0] != len(sys.modules):
        loaded = [each for each in list(sys.modules.values()) if type(each) is ModuleType]
        own = [each for each in loaded if is_own_file(vars(each).get("__file__") or "<")]
        _found = len(sys.modules), own
    return _found[1]
