"""The adapter for Strands Agents."""

import sys

from ..kit import attaching
from ..kit.import_hooks import after_import
from . import consent

VERSIONS = {"strands-agents": ("1.59", "2")}


def watch() -> None:
    after_import("strands", lambda _: attaching.attach(f"{__name__}.attach", VERSIONS))
    after_import("strands_tools.utils.user_input", consent.take_over)


def driver_for(target: object) -> attaching.Driver | None:
    if "strands" not in sys.modules:
        return None
    from . import driver

    return driver.driver_for(target)
