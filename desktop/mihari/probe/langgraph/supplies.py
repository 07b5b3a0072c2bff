"""What `langgraph dev` supplies to a graph: a store, a context and the ids of its run."""

import contextlib
import dataclasses
import functools
import os
import uuid
from typing import Any

from ..importing import import_agent
from ..wire import wire
from .store import LastingStore


@functools.cache
def store() -> LastingStore | None:
    project = wire.start.project
    if project is None:
        return None
    index = project.store_index and dict(project.store_index)
    file, _, name = str(index.get("embed") if index else "").rpartition(":")
    if file.endswith(".py"):  # Else it is `provider:model`, which the store itself understands.
        index["embed"] = getattr(import_agent(os.path.abspath(file), None, []), name)
    return LastingStore(project.store_file, index)


def default_context(graph: Any) -> object:
    """The graph's context with every field at its default. None if some field has none."""
    schema = getattr(graph, "context_schema", None)
    if not (dataclasses.is_dataclass(schema) or hasattr(schema, "model_fields")):
        return schema and {}
    with contextlib.suppress(TypeError, ValueError):
        return graph.context_schema()
    return None


def configurable() -> dict[str, str]:
    graph = wire.start.project.graph if wire.start.project else ""
    ids = {"graph_id": graph, "assistant_id": str(uuid.uuid5(uuid.NAMESPACE_URL, graph))}
    thread = str(uuid.uuid5(uuid.NAMESPACE_URL, wire.start.session))
    return {"thread_id": thread, **ids} if graph else {"thread_id": wire.start.session}
