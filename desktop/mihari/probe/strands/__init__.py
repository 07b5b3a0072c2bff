"""The probe for Strands Agents."""

import sys
from importlib import import_module

from ..frameworks import Driver, require
from ..imports import after_import
from . import consent

OLDEST = "1.59"


def watch() -> None:
    after_import("strands", lambda _: _attach())
    after_import("strands_tools.utils.user_input", consent.take_over)


def _attach() -> None:
    require("strands-agents", OLDEST, before="2")
    import_module(f"{__name__}.attach").attach()


def driver_for(target: object) -> Driver | None:
    if "strands" not in sys.modules:
        return None
    from . import driver

    return driver.driver_for(target)
