"""`create_react_agent` sends the whole conversation along with each call.

Stored like that, a journal would grow with the square of a run's length. So the part that the
stored history has already is replaced by its length.
"""

import copy
from collections.abc import Callable
from typing import Any

from langgraph.types import Send

from .packing import pack, unpack

CHANNEL = "__pregel_tasks"
_SHARED = "mihari_shared_messages"


def shortened(sends: Any, history: list[str]) -> Any:
    def shorten(state: dict[str, Any]) -> dict[str, Any]:
        shared, own = state["messages"][: len(history)], state["messages"][len(history) :]
        if list(map(pack, shared)) != history:
            return state
        return state | {"messages": own, _SHARED: len(history)}

    return _with_states(sends, shorten)


def restored(sends: Any, history: list[str]) -> Any:
    def restore(state: dict[str, Any]) -> dict[str, Any]:
        shared = history[: state.pop(_SHARED, 0)]
        return state | {"messages": [*map(unpack, shared), *state["messages"]]}

    return _with_states(sends, restore)


def _with_states(value: Any, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    match value:
        case list():
            return [_with_states(each, change) for each in value]
        case Send(arg={"state": {"messages": list()} as state}):
            value = copy.copy(value)
            value.arg = value.arg | {"state": change(dict(state))}
    return value
