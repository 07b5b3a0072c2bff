"""Giving an agent back its messages and state, and the calls that a parked session holds."""

import contextlib
import copy
from typing import Any

from strands.types._snapshot import SNAPSHOT_SCHEMA_VERSION, Snapshot
from strands.types.session import decode_bytes_values

from ..falsy_answer import restored_answer, unmarked
from ..wire import Message, wire
from . import histories
from .watch import STATE, StrandsCall, Watch, requested_keys, watch_of


def _load(agent: Any, **data: Any) -> None:
    agent.load_snapshot(Snapshot("agent", SNAPSHOT_SCHEMA_VERSION, data, {}))


def restore(agent: Any, owner: str, *, holding: bool) -> None:
    """With `holding`, the calls in hand go on. Else they are closed, ready for a new prompt."""
    watch = watch_of(agent)
    saver = watch.keep_history(owner)
    saved = wire.start["histories"].get(owner)
    if not saved or not (saved["messages"] or saved["values"]):
        return
    messages, values = unmarked(decode_bytes_values([saved["messages"], saved["values"]]))
    saver.assume(messages, values)
    messages = histories.paired(messages)
    calls = {call["key"]: call for call in saved["calls"]}
    if holding:
        _load(agent, interrupt_state=_in_hand(values, messages, calls))
        watch.calls = {key: _held(call, watch) for key, call in calls.items() if _is_held(call)}
    else:
        messages += histories.closing(messages, lambda key: _result(key, calls.get(key)))
    state = {name[len(STATE) :]: value for name, value in values.items() if name.startswith(STATE)}
    _load(agent, messages=messages, state=state, model_state=values.get("model_state", {}))
    with contextlib.suppress(KeyError, ValueError):  # The code now has another kind of manager.
        _load(agent, conversation_manager_state=values["conversation_manager_state"])


def _is_held(call: Message) -> bool:
    return bool(call["outcome"] == "pending")


def _held(call: Message, watch: Watch) -> StrandsCall:
    return StrandsCall(
        key=call["key"],
        task=wire.start["task"],
        agent=watch.label,
        parent=watch.scope.call,
        owner=watch.owner,
        id=call["id"],
        tool=call["tool"],
        args=call["args"],
        refusal=call["refusal"],
        restored=call["started"],
    )


def _result(key: str, call: Message | None) -> Any:
    if call is None:  # It never reached the gate, unless its record is lost.
        return histories.text_result(key, wire.start["unreported"])
    if call["native"]:
        return decode_bytes_values(call["native"])
    status = "success" if call["outcome"] == "ok" else "error"
    return histories.text_result(key, call["result"], status)


def _in_hand(values: Message, messages: list[Any], calls: dict[str, Message]) -> Message:
    """The SDK's interrupt state, set so that it runs no call that has had its turn."""
    blank = {"interrupts": {}, "context": {}, "activated": False}
    state: Message = copy.deepcopy(values.get("interrupt_state", blank))
    for interrupt in state["interrupts"].values():
        interrupt["response"] = restored_answer(interrupt.get("response"))
    known = state.get("pending_tool_execution", {}).get("completed_tool_results", [])
    results = {result["toolUseId"]: result for result in known}
    for key in requested_keys(messages):
        if key in calls and not _is_held(calls[key]):
            results[key] = _result(key, calls[key])
    if results:
        state["activated"] = True
        state["pending_tool_execution"] = {
            "assistant_message": messages[-1],
            "completed_tool_results": list(results.values()),
        }
    return state


def _child_owner(call: Any, agent: Any) -> str | None:
    """An agent used as a tool can be restored, if the one that calls it can."""
    if not isinstance(call, StrandsCall) or call.owner is None:
        return None
    is_child = call.selected.tool_type == "agent" and getattr(call.selected, "agent", None) is agent
    return f"{call.owner}/{call.tool}" if is_child else None


def prepare_child(call: StrandsCall) -> None:
    """Before the SDK looks at a child for the first time, to resume it or to reset it."""
    child = getattr(call.selected, "agent", None) if call.selected.tool_type == "agent" else None
    owner = child and _child_owner(call, child)
    if owner and watch_of(child).saver is None:
        restore(child, owner, holding=call.restored)


def place_child(agent: Any, prompt: Any) -> Any:
    """Returns the prompt to use: a child that was parked goes on, and doesn't start again."""
    watch = watch_of(agent)
    call: Any = watch.scope.call
    if watch.owner == "":
        return prompt
    owner = _child_owner(call, agent)
    watch.owner = owner if watch.saver and watch.saver.owner == owner else None
    if watch.owner is None or not call.restored:
        return prompt
    call.restored = False
    restore(agent, watch.owner, holding=True)
    return resuming_prompt(agent, prompt if isinstance(prompt, list) else [])


def resuming_prompt(agent: Any, responses: list[Any]) -> Any:
    state = agent._interrupt_state
    if not state.activated:
        return None
    fresh = [
        each for each in responses if each["interruptResponse"]["interruptId"] in state.interrupts
    ]
    # Its children read their answers from the latest list, so the earlier ones stay in it.
    return [each for each in state.context.get("responses", []) if _stands(each, state)] + fresh


def _stands(response: Any, state: Any) -> bool:
    interrupt = state.interrupts.get(response["interruptResponse"]["interruptId"])
    return interrupt is not None and interrupt.response is not None
