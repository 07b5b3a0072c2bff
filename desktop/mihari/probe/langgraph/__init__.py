"""The adapter for LangGraph."""

import sys

from ..kit import attaching
from ..kit.import_hooks import after_import
from . import falsy_answers

VERSIONS = {"langgraph": ("1.0", "2"), "langchain-core": ("1.1", "2")}


def watch() -> None:
    after_import("langgraph.pregel", lambda _: attaching.attach(f"{__name__}.attach", VERSIONS))
    after_import("langgraph.graph.state", falsy_answers.attach_to_state)


def driver_for(target: object) -> attaching.Driver | None:
    if "langgraph.pregel" not in sys.modules:
        return None
    from . import driver

    return driver.driver_for(target)
