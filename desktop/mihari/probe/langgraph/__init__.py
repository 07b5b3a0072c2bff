"""The probe for LangGraph."""

import sys

from .. import frameworks
from ..imports import after_import

OLDEST = {"langgraph": "1.0", "langchain-core": "1.1"}


def watch() -> None:
    after_import("langgraph.pregel", lambda _: frameworks.attach(f"{__name__}.attach", OLDEST))


def driver_for(target: object) -> frameworks.Driver | None:
    if "langgraph.pregel" not in sys.modules:
        return None
    from . import driver

    return driver.driver_for(target)
