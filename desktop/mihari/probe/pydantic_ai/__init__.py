"""The adapter for Pydantic AI."""

from ..kit import attaching
from ..kit.import_hooks import after_import

VERSIONS = {"pydantic-ai-slim": ("2.85", "3")}


def watch() -> None:
    after_import(
        "pydantic_ai", lambda _: attaching.attach_if_supported(f"{__name__}.attach", VERSIONS)
    )


def driver_for(target: object) -> None:
    return None
