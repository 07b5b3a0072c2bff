"""From a person's prompt to a graph's input."""

import contextlib
import json
import typing

from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langgraph.channels import LastValue
from langgraph.graph import START

from ..kit.reporting import CannotRun, say
from ..protocol import Json
from . import messages
from .checkpoints import JournalCheckpointer
from .invocations import Graph, prompt_field


def conversation_in(graph: Graph) -> str | None:
    """The channel that holds the graph's messages."""
    return next((name for name in ("messages", "__root__") if name in graph.channels), None)


def input_for(graph: Graph, saved: JournalCheckpointer, prompt: str | None) -> Json:
    """The graph's input for a prompt. With None, it takes another turn in its conversation."""
    channel = conversation_in(graph)
    if channel is None:
        return _without_conversation(graph, prompt or "")
    history = messages.messages_in(graph.get_state(graph.config or {}).values)
    fields: dict[str, Json] = {}
    added: list[BaseMessage] = []
    if prompt is not None:
        fields = _fields_in(prompt, graph) or {channel: [HumanMessage(prompt)]}
        subgraphs = {name: saved.messages(name) for name in saved.unfinished_subgraphs()}
        places = {name: saved.places(name) for name in ["", *subgraphs]}
        added = [*messages.closing(history, subgraphs, places), *_messages(fields.get(channel, []))]
    given = [*history, *added] if isinstance(graph.channels[channel], LastValue) else added
    return fields | {channel: given} if channel == "messages" else given


def _json_in(prompt: str) -> Json:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(prompt)
    return None


def _fields_in(prompt: str, graph: Graph) -> dict[str, Json] | None:
    """A JSON object of the state's fields. Any other JSON is something to say to the model."""
    fields = _json_in(prompt)
    if not isinstance(fields, dict) or fields.keys().isdisjoint(graph.channels):
        return None
    if unknown := sorted(fields.keys() - graph.channels.keys()):
        raise CannotRun(
            say("This graph's state has no field {name}.", name=unknown[0]),
            say("To send this JSON to the model as it is, put a word before it."),
            kind="input",
        )
    return fields


def _messages(given: Json) -> list[BaseMessage]:
    try:
        return convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, TypeError, NotImplementedError):
        cause = say(
            "Each of the messages should look like {example}.",
            example='{"role": "user", "content": "…"}',
        )
        raise CannotRun(cause, kind="input") from None


def _without_conversation(graph: Graph, prompt: str) -> Json:
    value = _json_in(prompt)
    if isinstance(value, dict):
        return value
    if not hasattr(graph, "builder") and START in graph.channels:
        return _for_entrypoint(getattr(graph.channels[START], "ValueType", None), prompt, value)
    if field := prompt_field(graph.channels):
        return {field: prompt}
    raise CannotRun(
        say("This graph's state has no messages, so Mihari can't tell where the prompt goes."),
        say("Give the prompt as a JSON object of its fields, or name a function that invokes it."),
        kind="input",
    )


def _for_entrypoint(declared: Json, prompt: str, value: Json) -> Json:
    if isinstance(value, list) and declared is not str:
        return _messages(value) if "Message" in str(declared) else value
    if declared in (int, float) and isinstance(value, int | float):
        return value
    is_list = list in (declared, typing.get_origin(declared))
    return [prompt] if declared == list[str] else [HumanMessage(prompt)] if is_list else prompt
