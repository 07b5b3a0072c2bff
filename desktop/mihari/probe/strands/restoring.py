"""Giving an agent back its messages and state, and the calls that a parked session holds."""

import contextlib
import copy

from strands import Agent
from strands.types._snapshot import SNAPSHOT_SCHEMA_VERSION, Snapshot
from strands.types.content import Messages
from strands.types.session import decode_bytes_values
from strands.types.tools import ToolResult

from ..kit import past
from ..kit.falsy_answer import with_false_noes
from ..protocol import Json, PastCall
from ..wire import wire
from .messages import closing, mended, requested_keys, text_result
from .tracking import STATE, StrandsCall, Tracker, tracker_of


def _load(agent: Agent, **data: object) -> None:
    agent.load_snapshot(Snapshot("agent", SNAPSHOT_SCHEMA_VERSION, data, {}))


def restore(agent: Agent, owner: str, *, holding: bool) -> None:
    """Give an agent its saved history.

    With `holding`, the open calls go on. Else they are closed, ready for a new prompt.
    """
    tracker = tracker_of(agent)
    saver = tracker.keep_history(owner)
    saved = past.history_of(owner)
    if not (saved.messages or saved.values):
        return
    messages, values = decode_bytes_values([saved.messages, saved.values])
    values = with_false_noes(values)
    saver.assume(messages, values)
    messages = mended(messages)
    calls = {call.key: call for call in past.calls_of(owner).values()}
    if holding:
        _load(agent, interrupt_state=_interrupt_state(values, messages, calls))
        held = (call for call in calls.values() if call.outcome == "pending")
        tracker.calls = {call.key: _taken_up(call, tracker) for call in held}
    else:
        messages += closing(messages, lambda key: _result(key, calls.get(key)))
    state = {name[len(STATE) :]: value for name, value in values.items() if name.startswith(STATE)}
    _load(agent, messages=messages, state=state, model_state=values.get("model_state", {}))
    with contextlib.suppress(KeyError, ValueError):  # The code now has another kind of manager.
        _load(agent, conversation_manager_state=values["conversation_manager_state"])


def _taken_up(call: PastCall, tracker: Tracker) -> StrandsCall:
    return StrandsCall(
        key=call.key,
        turn=wire.start.turn,
        agent=tracker.label,
        parent=tracker.scope.call,
        owner=tracker.owner,
        id=call.id,
        tool=call.tool,
        args=call.args,
        refusal=call.refusal,
        restored=call.started,
    )


def _result(key: str, call: PastCall | None) -> ToolResult:
    if call is None:  # It never reached the gate, unless its record is lost.
        return text_result(key, wire.start.unreported_result)
    native: ToolResult | None = decode_bytes_values(call.native)
    return native or text_result(key, call.result, "success" if call.outcome == "ok" else "error")


def _interrupt_state(values: Json, messages: Messages, calls: dict[str, PastCall]) -> Json:
    """The SDK's interrupt state, set so that it runs no call that has had its turn."""
    blank = {"interrupts": {}, "context": {}, "activated": False}
    state = copy.deepcopy(values.get("interrupt_state", blank))
    known = state.get("pending_tool_execution", {}).get("completed_tool_results", [])
    results = {result["toolUseId"]: result for result in known}
    for key in requested_keys(messages):
        if key in calls and calls[key].outcome != "pending":
            results[key] = _result(key, calls[key])
    if results:
        state["activated"] = True
        state["pending_tool_execution"] = {
            "assistant_message": messages[-1],
            "completed_tool_results": list(results.values()),
        }
    return state


def _child_owner(call: object, agent: Agent) -> str | None:
    """A sub-agent's owner. It has one only if the agent that calls it can be restored."""
    if not isinstance(call, StrandsCall) or call.owner is None:
        return None
    return f"{call.owner}/{call.tool}" if _child_of(call) is agent else None


def _child_of(call: StrandsCall) -> Agent | None:
    tool = call.selected
    return getattr(tool, "agent", None) if tool and tool.tool_type == "agent" else None


def prepare_child(call: StrandsCall) -> None:
    """Restore a sub-agent, before the SDK first looks at it to resume or reset it."""
    child = _child_of(call)
    if child and (owner := _child_owner(call, child)) and tracker_of(child).saver is None:
        restore(child, owner, holding=call.restored)


def place_child(agent: Agent, prompt: Json) -> Json:
    """Returns the prompt to use: a child that was parked goes on, and doesn't start again."""
    tracker = tracker_of(agent)
    call = tracker.scope.call
    if tracker.owner == "":
        return prompt
    owner = _child_owner(call, agent)
    tracker.owner = owner if tracker.saver and tracker.saver.owner == owner else None
    if tracker.owner is None or not (isinstance(call, StrandsCall) and call.restored):
        return prompt
    call.restored = False
    restore(agent, tracker.owner, holding=True)
    return resuming_prompt(agent, prompt if isinstance(prompt, list) else [])


def resuming_prompt(agent: Agent, responses: list[Json]) -> list[Json] | None:
    state = agent._interrupt_state
    if not state.activated:
        return None
    fresh = [
        each for each in responses if each["interruptResponse"]["interruptId"] in state.interrupts
    ]
    # Its children read their answers from the latest list, so the earlier ones stay in it.
    return [each for each in state.context.get("responses", []) if _was_given(each, agent)] + fresh


def _was_given(response: Json, agent: Agent) -> bool:
    interrupt = agent._interrupt_state.interrupts.get(response["interruptResponse"]["interruptId"])
    return interrupt is not None and interrupt.response is not None
