"""LangGraph's values as JSON for the journal, through its own serializer and never pickle."""

import base64
import copy
from collections.abc import Callable
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Send

State = dict[str, Any]

SENDS = "__pregel_tasks"
"""The channel that holds the inputs of the next step's nodes."""
_SHARED = "mihari_shared_messages"

_serializer = JsonPlusSerializer()


def pack(value: object) -> str:
    """Raises TypeError for a value that it can't store."""
    try:
        kind, data = _serializer.dumps_typed(value)
    except RecursionError as error:  # It holds itself.
        raise TypeError from error
    return f"{kind}:{base64.b64encode(data).decode()}"


def unpack(packed: str) -> Any:
    kind, _, text = packed.partition(":")
    return _serializer.loads_typed((kind, base64.b64decode(text)))


def without_history(sends: object, history: list[str]) -> object:
    """Replace the messages that the stored history has already by their number.

    `create_react_agent` sends the whole conversation along with each call. Stored like that, a
    journal would grow with the square of a run's length.
    """

    def shorten(state: State) -> State:
        shared, own = state["messages"][: len(history)], state["messages"][len(history) :]
        if list(map(pack, shared)) != history:
            return state
        return state | {"messages": own, _SHARED: len(history)}

    return _with_states(sends, shorten)


def with_history(sends: object, history: list[str]) -> object:
    def restore(state: State) -> State:
        shared = history[: state.pop(_SHARED, 0)]
        return state | {"messages": [*map(unpack, shared), *state["messages"]]}

    return _with_states(sends, restore)


def _with_states(value: object, change: Callable[[State], State]) -> object:
    match value:
        case list():
            return [_with_states(each, change) for each in value]
        case Send(arg={"state": {"messages": list()} as state}):
            value = copy.copy(value)
            value.arg = value.arg | {"state": change(dict(state))}
    return value
