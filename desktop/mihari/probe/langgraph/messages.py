"""A graph's messages: reading them, and mending a history that was cut off."""

import dataclasses

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ToolCall,
    ToolMessage,
    convert_to_messages,
)

from ..kit import histories, past
from ..kit.histories import LOST
from ..langchain.tool_call import error_result, message_in, text_of
from ..langchain.tool_inputs import is_part
from ..protocol import Json, PastCall, to_json
from ..wire import wire
from .graph_call import message_on_record, output_on_record

_LONGEST_QUOTE = 2000

Messages = list[BaseMessage]
Places = dict[str, Json]
"""`GraphCall.place` of each call that has come to the gate in a step, by id."""


class _Format:
    def reply(self, text: str) -> BaseMessage:
        return AIMessage(text)

    def is_reply(self, message: BaseMessage) -> bool:
        return isinstance(message, AIMessage)

    def call_ids(self, reply: BaseMessage) -> list[str]:
        return list(_tools_by_id(reply))

    def result_ids(self, message: BaseMessage) -> list[str]:
        return [message.tool_call_id] if isinstance(message, ToolMessage) else []

    def with_lost(self, reply: BaseMessage, ids: list[str], following: Messages) -> Messages:
        return [*(error_result(id, _tools_by_id(reply)[id], LOST) for id in ids), *following]


def _tools_by_id(reply: BaseMessage) -> dict[str, str]:
    return {str(each["id"]): each["name"] for each in getattr(reply, "tool_calls", [])}


def messages_in(state: object) -> Messages:
    """The messages of a graph's input, state or output. Empty if it keeps no conversation."""
    found: Json = (
        state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    )
    try:
        return convert_to_messages(found if isinstance(found, list) else [found])
    except (ValueError, NotImplementedError):
        return []


def latest_results(messages: Messages) -> dict[str, ToolMessage]:
    """The results that follow the model's latest reply, by the id of their call."""
    found = {}
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            break
        if isinstance(message, ToolMessage):
            found[message.tool_call_id] = message
    return found


def unanswered(messages: Messages) -> list[ToolCall]:
    reply = next((each for each in reversed(messages) if isinstance(each, AIMessage)), None)
    answered = latest_results(messages)
    return [each for each in reply.tool_calls if each["id"] not in answered] if reply else []


def closing(
    messages: Messages, subgraphs: dict[str, Messages], places: dict[str, Places]
) -> Messages:
    """What must be added before a new prompt."""
    unwritten = {owner: _unwritten(owner, theirs) for owner, theirs in places.items()}
    asked = [(request, _record_of("", request)) for request in unanswered(messages)]
    # If a node has made calls of its own shape, any of them may have served any request.
    is_unclear = unwritten[""] or any(_was_changed(*each) for each in asked)
    results = [
        _result(*each, LOST if is_unclear else wire.start.unreported_result) for each in asked
    ]
    lines = unwritten[""].copy()
    for owner, theirs in subgraphs.items():
        lines += [*_account(owner, theirs), *unwritten[owner]]
    return histories.closing(_Format(), messages, results, lines)


def _told(tool: str, args: Json, result: str) -> str:
    return f"I called {tool} with {to_json(args)[:_LONGEST_QUOTE]}: {result[:_LONGEST_QUOTE]}"


def _record_of(owner: str, request: ToolCall) -> PastCall | None:
    records = reversed(past.calls_of(owner).values())
    return next((record for record in records if record.key == request["id"]), None)


def _was_changed(request: ToolCall, record: PastCall | None) -> bool:
    return record is not None and not is_part(request["args"], record.args)


def _result(request: ToolCall, record: PastCall | None, otherwise: str) -> BaseMessage:
    if record is None:  # It never reached the gate, unless its record is lost.
        return error_result(str(request["id"]), request["name"], otherwise)
    if _was_changed(request, record):
        text = _told(record.tool, record.args, "") + record.result
        record = dataclasses.replace(record, result=text)
    return message_in(output_on_record(record)) or message_on_record(record)


def _unwritten(owner: str, places: Places) -> list[str]:
    """The calls of a cut-off step that no message asks for."""
    records = past.calls_of(owner)
    calls = [(at["tool"], records.get(id)) for id, at in places.items() if not at["is_in_history"]]
    return [_told(c.tool, c.args, c.result) if c else _told(tool, None, LOST) for tool, c in calls]


def _account(owner: str, messages: Messages) -> list[str]:
    """A cut-off subgraph's calls in words, since it never passes its messages up."""
    lines: list[str] = []
    requests: dict[str | None, ToolCall] = {}
    for message in messages:
        if message.type == "human":
            lines.clear()
        elif isinstance(message, AIMessage):
            requests = {each["id"]: each for each in message.tool_calls}
        elif isinstance(message, ToolMessage) and (asked := requests.get(message.tool_call_id)):
            lines.append(_told(asked["name"], asked["args"], text_of(message.content)))
    records = filter(None, (_record_of(owner, each) for each in unanswered(messages)))
    return lines + [_told(each.tool, each.args, each.result) for each in records]


def paired(messages: Messages) -> Messages:
    return histories.paired(_Format(), messages)
