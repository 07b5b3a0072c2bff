"""The adapter for LangChain's tools, with or without LangGraph."""

from ..kit import attaching
from ..kit.import_hooks import after_import

VERSIONS = {"langchain-core": ("1.1", "2")}


def watch() -> None:
    after_import(
        "langchain_core.tools.base",
        lambda _: attaching.attach_if_supported(f"{__name__}.tool_gate", VERSIONS),
    )


def driver_for(target: object) -> None:
    return None
