"""The probe for LangGraph."""

import sys
from importlib import import_module

from ..frameworks import Driver, require
from ..imports import after_import

OLDEST = {"langgraph": "1.0", "langchain-core": "1.1"}


def watch() -> None:
    after_import("langgraph.pregel", lambda _: _attach())


def _attach() -> None:
    for package, oldest in OLDEST.items():
        require(package, oldest, before="2")
    import_module(f"{__name__}.attach").attach()


def driver_for(target: object) -> Driver | None:
    if "langgraph.pregel" not in sys.modules:
        return None
    from . import driver

    return driver.driver_for(target)
