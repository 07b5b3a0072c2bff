"""Reading a graph's messages, and making a cut-off history into one that a provider accepts."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages

from ..turns import BREAK, LOST
from ..wire import Message, to_json, wire
from . import results

_LONGEST_QUOTE = 2000


def messages_in(state: Any) -> list[BaseMessage]:
    """Of a graph's input, state or output. Empty if it keeps no conversation."""
    found: Any = (
        state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    )
    try:
        return convert_to_messages(found if isinstance(found, list) else [found])
    except (ValueError, NotImplementedError):
        return []


def latest_results(messages: list[Any]) -> dict[str, ToolMessage]:
    """The results that follow the model's latest reply, by the id of their call."""
    found = {}
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            break
        if isinstance(message, ToolMessage):
            found[message.tool_call_id] = message
    return found


def unanswered(messages: list[Any]) -> list[Any]:
    reply = next((each for each in reversed(messages) if isinstance(each, AIMessage)), None)
    answered = latest_results(messages)
    return [each for each in reply.tool_calls if each["id"] not in answered] if reply else []


def calls_on_record(owner: str, *, forget: bool = False) -> dict[str, Message]:
    """The calls that were in hand when the previous run ended."""
    history = wire.start["histories"].get(owner, {})
    calls = history.pop("calls", []) if forget else history.get("calls", [])
    return {call["key"]: call for call in calls}


def call_on_record(id: str | None) -> Message | None:
    histories = wire.start["histories"].values()
    return next((c for each in histories for c in each.get("calls", []) if c["id"] == id), None)


def closing(messages: list[Any], subgraphs: dict[str, list[Any]]) -> list[Any]:
    """What must be added before a new prompt: every call's result, then a turn of the model's."""
    added = [_result(request, calls_on_record("")) for request in unanswered(messages)]
    lines = [line for name, theirs in subgraphs.items() for line in _account(name, theirs)]
    if added or lines or (messages and not isinstance(messages[-1], AIMessage)):
        added.append(AIMessage("\n".join([BREAK, *lines])))
    return added


def _result(request: Any, calls: dict[str, Message]) -> Any:
    key, tool = request["id"], request["name"]
    if key not in calls:  # It never reached the gate, unless its record is lost.
        return results.error(key, tool, wire.start["unreported"])
    record = calls[key]
    return results.message_in(results.on_record(record)) or results.on_record(
        record | {"native": None}
    )


def _account(owner: str, messages: list[Any]) -> list[str]:
    """A subgraph that was cut off never passes its messages up, so its calls are told in words."""
    done: list[tuple[Any, str]] = []
    requests: dict[Any, Any] = {}
    for message in messages:
        if message.type == "human":
            done.clear()
        elif isinstance(message, AIMessage):
            requests = {each["id"]: each for each in message.tool_calls}
        elif isinstance(message, ToolMessage) and message.tool_call_id in requests:
            done.append((requests[message.tool_call_id], results.text_of(message.content)))
    calls = calls_on_record(owner)
    done += [
        (each, calls[each["id"]]["result"]) for each in unanswered(messages) if each["id"] in calls
    ]
    return [
        f"I called {each['name']} with {to_json(each['args'])[:_LONGEST_QUOTE]}: "
        f"{result[:_LONGEST_QUOTE]}"
        for each, result in done
    ]


def paired(messages: list[Any]) -> list[Any]:
    """Give a result to each call that has none. A sound history comes back as it is."""
    answered: set[str] = set()
    mended: list[Any] = []
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
        elif isinstance(message, AIMessage):
            # A last reply with calls is there to be looked at, say by a reviewing model.
            owed = [each for each in message.tool_calls if each["id"] not in answered and mended]
            mended += [results.error(str(each["id"]), each["name"], LOST) for each in owed]
            answered.clear()
        mended.append(message)
    return mended[::-1]
