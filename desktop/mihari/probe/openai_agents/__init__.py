"""The adapter for the OpenAI Agents SDK."""

import sys
from types import ModuleType

from ..kit import attaching
from ..kit.import_hooks import after_import

VERSIONS = {"openai-agents": ("0.30", "0.31")}


def watch() -> None:
    after_import("agents", _attach)


def _attach(module: ModuleType) -> None:
    if "agents.run_context" in sys.modules:  # Many users have a module of this name too.
        attaching.attach_if_supported(f"{__name__}.attach", VERSIONS)


def driver_for(target: object) -> None:
    return None
