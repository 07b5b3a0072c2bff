"""A person's prompt as the input of a graph that was loaded by name."""

import contextlib
import json
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.channels import LastValue

from ..report import Refusal, say
from . import histories
from .checkpoints import JournalCheckpointer
from .invocations import prompt_field


def conversation_in(graph: Any) -> str | None:
    return next((name for name in ("messages", "__root__") if name in graph.channels), None)


def input_for(graph: Any, prompt: str | None) -> Any:
    """With None, a graph that keeps a conversation takes another turn in it."""
    channel = conversation_in(graph)
    if channel is None:
        return _fields(graph, prompt or "")
    saved: JournalCheckpointer = graph.checkpointer
    history = histories.messages_in(graph.get_state(graph.config).values)
    added = []
    if prompt is not None:
        subgraphs = {name: saved.messages(name) for name in saved.unfinished_subgraphs()}
        places = {name: saved.places(name) for name in ["", *subgraphs]}
        added = [*histories.closing(history, subgraphs, places), HumanMessage(prompt)]
    messages = [*history, *added] if isinstance(graph.channels[channel], LastValue) else added
    return {channel: messages} if channel == "messages" else messages


def _fields(graph: Any, prompt: str) -> Any:
    with contextlib.suppress(ValueError):
        if isinstance(fields := json.loads(prompt), dict):
            return fields
    if field := prompt_field(graph.channels):
        return {field: prompt}
    raise Refusal(
        say("This graph's state has no messages, so Mihari can't tell where the prompt goes."),
        say("Give the prompt as a JSON object of its fields, or name a function that invokes it."),
        kind="input",
    )
