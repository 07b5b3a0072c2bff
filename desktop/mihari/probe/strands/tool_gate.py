"""A Strands tool call, from the first hook to the last."""

import asyncio
import contextlib
import dataclasses
import math
from collections.abc import AsyncIterator
from typing import Any

from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent
from strands.interrupt import InterruptException
from strands.types._events import ToolInterruptEvent, ToolResultEvent
from strands.types.session import encode_bytes_values
from strands.types.tools import AgentTool, ToolResult, ToolResultContent, ToolUse

from ..kit import attaching, scope
from ..kit.calls import TOO_LARGE, is_too_large
from ..kit.wrapping import Method
from ..protocol import Outcome, to_json
from ..wire import awaited
from . import keys, restoring
from .messages import requested_keys, text_result
from .tracking import StrandsCall, existing_tracker, tracker_of


def add_hooks(agent: Any) -> None:
    agent.add_hook(_before_hooks, BeforeToolCallEvent, order=-math.inf)
    agent.add_hook(_after_hooks, BeforeToolCallEvent, order=math.inf)
    agent.add_hook(_finish, AfterToolCallEvent, order=math.inf)


def _before_hooks(event: BeforeToolCallEvent) -> None:
    """Enter the call's scope, so that a question or a sub-agent in a hook belongs to it."""
    call = tracker_of(event.agent).call_for(event.agent, event.tool_use)
    call.describe(event.selected_tool, event.tool_use)
    call.outer = scope.enter(scope.Scope(call.turn, call))


def _after_hooks(event: BeforeToolCallEvent) -> None:
    call = tracker_of(event.agent).call_for(event.agent, event.tool_use)
    call.describe(event.selected_tool, event.tool_use)
    scope.enter(call.outer)


async def gate(context: Any, run: Method) -> AsyncIterator[object]:
    """Ask the supervisor, then run the tool or yield its refusal."""
    agent, tracker = context.agent, tracker_of(context.agent)
    call = tracker.call_for(agent, context.tool_use)
    if call.result is not None or call.running:  # Middleware runs it again: that is a new call.
        if earlier := tracker.calls.pop(call.key).result:
            _end(call, earlier, earlier)
        call = tracker.call_for(agent, context.tool_use)
    if hasattr(context, "_background_interrupt"):  # Its model call goes on, so it can't be parked.
        tracker.background[asyncio.current_task()] = tracker.calls.pop(call.key)
        call.owner = None
    call.describe(context.tool, context.tool_use)
    if context.tool is not None:  # Else the SDK reports an unknown tool, and nothing runs.
        tracker.save(agent)
        if refusal := await awaited(call.permission()):
            call.result = text_result(call.key, refusal)
            yield ToolResultEvent(call.result)
            return
        context = dataclasses.replace(context, tool_use={**context.tool_use, "input": call.args})
        restoring.prepare_child(call)
    with scope.running(call):
        try:
            async with contextlib.aclosing(run(context)) as events:
                async for event in events:
                    if isinstance(event, ToolInterruptEvent):
                        call.suspend()
                    elif isinstance(event, ToolResultEvent):
                        call.result = event.tool_result
                    yield event
        except InterruptException:
            call.suspend()
            raise


def check_gated(
    stream: Method, tool: AgentTool, tool_use: ToolUse, *args: object, **options: object
) -> object:
    """End the run if a tool that the model asked for starts without having passed the gate."""
    state = args[0] if args else options.get("invocation_state")
    agent = state.get("agent") if isinstance(state, dict) else None
    if agent is not None and existing_tracker(agent):
        key = tool_use.get("toolUseId")
        is_gated = any(call.key == key for call in list(scope.running_calls.values()))
        if not is_gated and key in requested_keys(agent.messages):
            attaching.refuse_ungated(tool.tool_name)
    return stream(tool, tool_use, *args, **options)


def _finish(event: AfterToolCallEvent) -> None:
    tracker = tracker_of(event.agent)
    call = tracker.background.pop(asyncio.current_task(), None)
    call = call or tracker.calls.pop(tracker.call_for(event.agent, event.tool_use).key)
    if not call.tool:
        call.describe(event.selected_tool, event.tool_use)
    result = event.result
    if is_too_large(result["content"]):
        result = text_result(call.key, TOO_LARGE)
    unmasked, result = result, result if call.by_person else keys.hidden_in(result)
    notes = call.notes_on(_text_of(result), failed=result.get("status") != "success")
    notes += [keys.NOTE] if result != unmasked else []
    added: list[ToolResultContent] = [{"text": f"\n{note}"} for note in notes]
    event.result = {**result, "content": [*result["content"], *added]}
    tracker.save(event.agent)
    if event.cancel_message:
        _end(call, event.result, event.result, denied=True)
    else:
        _end(call, result, event.result)


def _end(call: StrandsCall, result: ToolResult, told: ToolResult, *, denied: bool = False) -> None:
    """Report a call's end. `told` is the result as the model gets it."""
    outcome: Outcome = (
        "denied" if denied else "ok" if result.get("status") == "success" else "error"
    )
    text = _text_of(result)
    is_plain = told["content"] == [{"text": text}] and len(told) == 3
    images = [
        (block["image"].get("format", ""), data)
        for block in result["content"]
        if "image" in block and isinstance(data := block["image"]["source"].get("bytes"), bytes)
    ]
    call.end(outcome, text, None if is_plain else encode_bytes_values(told), images)


def _text_of(result: ToolResult) -> str:
    return "\n".join(map(_block_text, result["content"]))


def _block_text(block: ToolResultContent) -> str:
    if "text" in block:
        return str(block["text"])
    return to_json(block["json"]) if "json" in block else f"[{next(iter(block), '')}]"
