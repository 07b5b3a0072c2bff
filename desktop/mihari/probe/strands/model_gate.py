"""A Strands model call: one of an agent's loop is gated, and any other is metered."""

import contextlib
import copy
import dataclasses
from collections.abc import AsyncIterator, Callable
from typing import Any

from strands.models import Model
from strands.types._events import ModelStopReason
from strands.types.content import ContentBlock, Message
from strands.types.event_loop import StopReason, Usage

from .. import protocol as p
from ..kit.histories import make_ids_unique
from ..kit.model_calls import NO_ANSWER, ModelCall, current, drop_tool_options, making
from ..kit.wrapping import Method
from ..wire import awaited, wire
from .messages import FORMAT, add_notes
from .tracking import tracker_of

Context = Any
"""The SDK's, of a private class that has moved between versions."""
Event = dict[str, Any]


async def gate(context: Context, run: Method) -> AsyncIterator[Event]:
    agent, tracker, call = context.agent, tracker_of(context.agent), call_to(context.model)
    tracker.calls.clear()
    tracker.model_calls += 1
    tracker.save(agent)
    verdict = await awaited(
        call.permission(tracker.scope, agent=tracker.label, owner=tracker.owner, echo=tracker.echo)
    )
    wire.raise_if_stopped()
    if isinstance(verdict, p.SkipModel):
        yield _plain_reply(verdict.text)
        return
    if verdict.notes:
        add_notes(agent.messages, verdict.notes)
        add_notes(context.messages, verdict.notes, context.dynamic_trailing_blocks)
        tracker.save(agent)
    if verdict.is_last:
        context = _for_last_call(context, verdict.final_tool)
        call.only_tools = {spec["name"] for spec in context.tool_specs}
    # Bedrock's class adds "noop" where a history holds calls and no tool is offered.
    call.gated_tools = {"noop", *(spec["name"] for spec in context.tool_specs)}
    stop, request = None, (context.system_prompt, context.messages, context.tool_specs)
    call.as_given = lambda: dict(zip(("system", "messages", "tools"), request, strict=True))
    with call.under_way(request), making(call):
        async with contextlib.aclosing(run(context)) as events:
            async for event in events:
                if isinstance(event, ModelStopReason):
                    stop = event["stop"]
                    continue
                if text := event.get("data") or event.get("reasoningText"):
                    call.text(text, reasoning="data" not in event)
                if call.is_cut:
                    break
                yield event
    if stop is None:
        call.end()
        yield _plain_reply(call.cut_text())
        return
    reason, message, usage, metrics = stop
    call.end(_usage_of(usage), message["content"], reason, _is_empty(message["content"]))
    yield ModelStopReason(_mend(message, reason, call), message, usage, metrics)


def _is_empty(content: list[ContentBlock]) -> bool:
    return all("reasoningContent" in each or not each.get("text", "…").strip() for each in content)


def _plain_reply(text: str) -> ModelStopReason:
    usage = Usage(inputTokens=0, outputTokens=0, totalTokens=0)
    return ModelStopReason("end_turn", FORMAT.reply(text), usage, {"latencyMs": 0})


def _for_last_call(context: Context, final_tool: str | None) -> Context:
    structured = context.agent.tool_registry.dynamic_tools
    kept = [
        spec
        for spec in context.tool_specs
        if spec["name"] == final_tool
        or getattr(structured.get(spec["name"]), "tool_type", "") == "structured_output"
    ]
    model = context.model if kept else _without_empty_tools(context.model)
    return dataclasses.replace(context, tool_specs=kept, tool_choice=None, model=model)


def _without_empty_tools(model: Model) -> Model:
    """The SDK would send `tools: []`."""
    if not hasattr(model, "format_request"):
        return model

    def format_request(*args: object, **kwargs: object) -> object:
        request = model.format_request(*args, **kwargs)
        if isinstance(request, dict) and request.get("tools") == []:
            drop_tool_options(request)
        return request

    changed = copy.copy(model)
    vars(changed)["format_request"] = format_request
    return changed


def _mend(message: Message, reason: StopReason, call: ModelCall) -> StopReason:
    """Drop the calls that may not be made, and make ids unique. Returns the reason for ending."""
    blocks = message["content"]
    blocks[:] = [b for b in blocks if "toolUse" not in b or call.may_call(b["toolUse"]["name"])]
    requests = [block["toolUse"] for block in blocks if "toolUse" in block]
    make_ids_unique(requests, "toolUseId")
    if call.only_tools is None or requests:
        return reason
    if not any(block.get("text", "").strip() for block in blocks):
        blocks[:] = [{"text": NO_ANSWER}]
    return "end_turn" if reason == "tool_use" else reason


def meter(original: Method, model: Model, *args: object, **kwargs: object) -> object:
    """Count a call outside an agent's loop, such as a summarizer's."""
    if current():
        return original(model, *args, **kwargs)
    return _metered(model, lambda: original(model, *args, **kwargs), (args, kwargs))


async def _metered(
    model: Model, begin: Callable[[], AsyncIterator[Event]], request: object
) -> AsyncIterator[Event]:
    call = call_to(model)
    call.request = request
    await awaited(call.permission_aside())
    wire.raise_if_stopped()
    usage: Any = {}
    reply: list[object] = []
    with making(call):
        events = aiter(begin())
    try:
        while True:
            with making(call):  # Only for the step: the caller runs between them.
                event = await anext(events, None)
            if event is None:
                return
            usage = event.get("metadata", {}).get("usage", usage)
            reply += event.get("contentBlockDelta", {}).get("delta", {}).values()
            yield event
    finally:
        if usage or reply:
            call.end(_usage_of(usage), reply)
        else:
            call.end_unpaid()
        if hasattr(events, "aclose"):
            await events.aclose()


def call_to(model: Model) -> ModelCall:
    config = getattr(model, "config", None) or model.get_config()
    name = config.get("model_id") if isinstance(config, dict) else getattr(config, "model_id", "")
    modules = (kind.__module__ for kind in type(model).__mro__)
    own = next((module for module in modules if module.startswith("strands.models.")), "")
    return ModelCall(str(name or ""), provider=own.rpartition(".")[2])


def _usage_of(usage: Usage) -> p.Usage:
    fresh, output = usage.get("inputTokens") or 0, usage.get("outputTokens") or 0
    read, write = usage.get("cacheReadInputTokens") or 0, usage.get("cacheWriteInputTokens") or 0
    # Only the total tells whether a provider counts cached tokens among its input.
    counted = fresh + output == usage.get("totalTokens") and fresh >= read + write
    return p.Usage(fresh if counted else fresh + read + write, output, read, write)
