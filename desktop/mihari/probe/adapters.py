"""The frameworks that have an adapter. A new one is a package here, and a line in `_ADAPTERS`."""

from typing import Protocol

from . import langchain, langgraph, openai_agents, pydantic_ai, strands
from .kit.attaching import Driver


class Adapter(Protocol):
    """What an adapter's package offers. Neither function imports its framework first."""

    def watch(self) -> None:
        """Arrange to attach once the framework is imported."""

    def driver_for(self, target: object) -> Driver | None:
        """What runs an object that was loaded by name, if it is of this framework."""


_ADAPTERS: tuple[Adapter, ...] = (strands, langchain, langgraph, pydantic_ai, openai_agents)


def watch() -> None:
    for adapter in _ADAPTERS:
        adapter.watch()


def driver_for(target: object) -> Driver | None:
    return next(filter(None, (adapter.driver_for(target) for adapter in _ADAPTERS)), None)
