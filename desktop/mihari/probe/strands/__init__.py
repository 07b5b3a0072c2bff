"""The adapter for Strands Agents."""

import sys
from types import ModuleType

from ..kit import attaching
from ..kit.import_hooks import after_import
from . import consent

VERSIONS = {"strands-agents": ("1.59", "2")}


def watch() -> None:
    after_import("strands", _attach)
    after_import("strands_tools.utils.user_input", consent.take_over)


def _attach(strands: ModuleType) -> None:
    if hasattr(strands, "__path__"):  # Else it is a file of the user's that has the same name.
        attaching.attach(f"{__name__}.attach", VERSIONS)


def driver_for(target: object) -> attaching.Driver | None:
    if "strands" not in sys.modules:
        return None
    from . import driver

    return driver.driver_for(target)
