"""The adapter for LangGraph."""

import sys

from ..kit import attaching
from ..kit.wrapping import after_import
from . import false_noes

OLDEST = {"langgraph": "1.0", "langchain-core": "1.1"}


def watch() -> None:
    after_import("langgraph.pregel", lambda _: attaching.attach(f"{__name__}.attach", OLDEST))
    after_import("langgraph.graph.state", false_noes.attach_to_state)


def driver_for(target: object) -> attaching.Driver | None:
    if "langgraph.pregel" not in sys.modules:
        return None
    from . import driver

    return driver.driver_for(target)
