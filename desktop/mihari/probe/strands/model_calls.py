"""A Strands model call."""

import contextlib
import copy
import dataclasses
from collections.abc import AsyncIterator
from typing import Any

from strands.types._events import ModelStopReason

from ..turns import NO_ANSWER, Turn, already_counted
from ..wire import awaited, wire
from .billing import identify, usage_of
from .watch import watch_of

_NO_USAGE = {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}


async def gate(context: Any, run: Any) -> AsyncIterator[Any]:
    agent, watch, turn = context.agent, watch_of(context.agent), Turn()
    watch.calls.clear()
    watch.turns += 1
    watch.save(agent)
    model, provider = identify(context.model)
    asked = turn.permission(
        watch.scope,
        provider=provider,
        owner=watch.owner,
        model=model,
        agent=watch.label,
        echo=watch.echo,
    )
    reply = await awaited(asked)
    wire.check()
    if not reply["go"]:
        yield _plain_reply(reply["text"])
        return
    if reply["notes"]:
        _add_notes(agent.messages, reply["notes"])
        _add_notes(context.messages, reply["notes"], context.dynamic_trailing_blocks)
        watch.save(agent)
    if reply["last"]:
        context = _for_last_call(context, reply["keep"])
    allowed = {spec["name"] for spec in context.tool_specs} if reply["last"] else None
    turn.request = (context.system_prompt, context.messages, context.tool_specs)
    stop = None
    try:
        with already_counted():
            async with contextlib.aclosing(run(context)) as events:
                async for event in events:
                    if isinstance(event, ModelStopReason):
                        stop = event["stop"]
                        continue
                    if text := event.get("data") or event.get("reasoningText"):
                        turn.text(text, reasoning="data" not in event)
                    if turn.is_cut:
                        break
                    yield event
    except Exception as error:
        turn.fail(error)
        raise
    except BaseException:
        turn.end()
        raise
    if stop is None:
        turn.end()
        yield _plain_reply(turn.cut_text())
        return
    reason, message, usage, _ = stop
    turn.end(usage_of(usage), message["content"], reason, _is_empty(message["content"]))
    yield _mended(stop, allowed)


def _is_empty(content: list[Any]) -> bool:
    return all("reasoningContent" in each or not each.get("text", "…").strip() for each in content)


def _plain_reply(text: str) -> ModelStopReason:
    message: Any = {"role": "assistant", "content": [{"text": text}]}
    usage: Any = dict(_NO_USAGE)
    return ModelStopReason("end_turn", message, usage, {"latencyMs": 0})


def _add_notes(messages: list[Any], notes: list[str], trailing: int = 0) -> None:
    if not messages or messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": []})
    content = messages[-1]["content"]
    at = len(content) - trailing
    messages[-1]["content"] = [*content[:at], *({"text": note} for note in notes), *content[at:]]


def _for_last_call(context: Any, final_tool: str | None) -> Any:
    structured = context.agent.tool_registry.dynamic_tools
    kept = [
        spec
        for spec in context.tool_specs
        if spec["name"] == final_tool
        or getattr(structured.get(spec["name"]), "tool_type", "") == "structured_output"
    ]
    model = context.model if kept else _without_empty_tools(context.model)
    return dataclasses.replace(context, tool_specs=kept, tool_choice=None, model=model)


def _without_empty_tools(model: Any) -> Any:
    """Some OpenAI-compatible servers refuse `tools: []`, and options about tools with none."""
    if not hasattr(model, "format_request"):
        return model

    def format_request(*args: Any, **kwargs: Any) -> Any:
        request = model.format_request(*args, **kwargs)
        if isinstance(request, dict) and request.get("tools") == []:
            for name in ("tools", "tool_choice", "parallel_tool_calls"):
                request.pop(name, None)
        return request

    twin = copy.copy(model)
    twin.format_request = format_request
    return twin


def _mended(stop: Any, allowed: set[str] | None) -> ModelStopReason:
    """Drop calls that a last turn may not make, and give twins an id of their own."""
    reason, message, usage, metrics = stop
    content = []
    keys: set[str] = set()
    for block in message["content"]:
        if use := block.get("toolUse"):
            if allowed is not None and use["name"] not in allowed:
                continue
            while use["toolUseId"] in keys:
                use["toolUseId"] += f"_{len(keys)}"
            keys.add(use["toolUseId"])
        content.append(block)
    if allowed is not None and not keys:
        reason = "end_turn" if reason == "tool_use" else reason
        if not any(block.get("text", "").strip() for block in content):
            content = [{"text": NO_ANSWER}]
    message["content"] = content
    return ModelStopReason(reason, message, usage, metrics)
