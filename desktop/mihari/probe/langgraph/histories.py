"""Reading a graph's messages, and making a cut-off history into one that a provider accepts."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages

from ..turns import BREAK, LOST
from ..wire import Message, to_json, wire
from . import results
from .tool_inputs import is_part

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
    """The calls that were in hand when the previous run ended, by id."""
    history = wire.start["histories"].get(owner, {})
    calls = history.pop("calls", []) if forget else history.get("calls", [])
    return {call["id"]: call for call in calls}


def closing(
    messages: list[Any], subgraphs: dict[str, list[Any]], places: dict[str, dict[str, Message]]
) -> list[Any]:
    """What must be added before a new prompt: every call's result, then a turn of the model's."""
    unwritten = {owner: _unwritten(owner, theirs) for owner, theirs in places.items()}
    asked = [(request, _record_of("", request)) for request in unanswered(messages)]
    # If a node has made calls of its own shape, any of them may have served any request.
    is_unclear = unwritten[""] or any(_was_changed(*each) for each in asked)
    added = [_result(*each, LOST if is_unclear else wire.start["unreported"]) for each in asked]
    lines = unwritten[""].copy()
    for owner, theirs in subgraphs.items():
        lines += [*_account(owner, theirs), *unwritten[owner]]
    if added or lines or (messages and not isinstance(messages[-1], AIMessage)):
        added.append(AIMessage("\n".join([BREAK, *lines])))
    return added


def told(tool: str, args: Any, result: str) -> str:
    return f"I called {tool} with {to_json(args)[:_LONGEST_QUOTE]}: {result[:_LONGEST_QUOTE]}"


def _record_of(owner: str, request: Any) -> Message | None:
    records = reversed(calls_on_record(owner).values())
    return next((record for record in records if record["key"] == request["id"]), None)


def _was_changed(request: Any, record: Message | None) -> bool:
    return record is not None and not is_part(request["args"], record["args"])


def _result(request: Any, record: Message | None, otherwise: str) -> Any:
    if record is None:  # It never reached the gate, unless its record is lost.
        return results.error(request["id"], request["name"], otherwise)
    if _was_changed(request, record):
        text = told(record["tool"], record["args"], "") + record["result"]
        record = record | {"result": text}
    return results.message_in(results.on_record(record)) or results.on_record(
        record | {"native": None}
    )


def _unwritten(owner: str, places: dict[str, Message]) -> list[str]:
    """The calls of a cut-off step that no message asks for."""
    records = calls_on_record(owner)
    calls = [records.get(id, at) for id, at in places.items() if not at["is_in_history"]]
    return [told(each["tool"], each.get("args"), each.get("result", LOST)) for each in calls]


def _account(owner: str, messages: list[Any]) -> list[str]:
    """A subgraph that was cut off never passes its messages up, so its calls are told in words."""
    lines: list[str] = []
    requests: dict[Any, Any] = {}
    for message in messages:
        if message.type == "human":
            lines.clear()
        elif isinstance(message, AIMessage):
            requests = {each["id"]: each for each in message.tool_calls}
        elif isinstance(message, ToolMessage) and (asked := requests.get(message.tool_call_id)):
            lines.append(told(asked["name"], asked["args"], results.text_of(message.content)))
    records = filter(None, (_record_of(owner, each) for each in unanswered(messages)))
    return lines + [told(each["tool"], each["args"], each["result"]) for each in records]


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
