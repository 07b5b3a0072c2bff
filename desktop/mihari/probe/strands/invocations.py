"""An invocation of an agent, a Swarm or a Graph, by the user's code or by Mihari's driver."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from .. import people, scope
from ..wire import wire
from . import inheriting, interrupts, restoring
from .watch import announce, label_for, watch_of


async def of_agent(
    stream: Any, agent: Any, prompt: Any = None, **options: Any
) -> AsyncIterator[Any]:
    watch = watch_of(agent)
    if watch.scope.open:  # The SDK refuses, joins or allows it. It is no new task.
        events = stream(agent, prompt, **options)
    else:
        is_nested = scope.current() is not None
        text = prompt_text(prompt)
        watch.scope = scope.for_invocation(text, watch.scope.task)
        watch.label = label_for(agent, watch.scope.call) if is_nested else ""
        watch.turns = 0
        announce(agent)
        prompt = restoring.place_child(agent, prompt)
        await inheriting.take_over(agent, has_new_prompt=prompt_text(prompt) is not None)
        events = _follow(agent, stream(agent, prompt, **options), watch.scope, is_nested)
    try:
        async with contextlib.aclosing(events):
            async for event in events:
                yield event
    finally:
        watch.save(agent)


async def of_team(
    stream: Any, team: Any, task: Any, *args: Any, **options: Any
) -> AsyncIterator[Any]:
    is_nested = scope.current() is not None
    inside = scope.for_invocation(prompt_text(task), team.__dict__.get("_mihari_task", ""))
    team.__dict__["_mihari_task"] = inside.task
    events = _follow(team, stream(team, task, *args, **options), inside, is_nested)
    async with contextlib.aclosing(events):
        async for event in events:
            yield event


async def _follow(source: Any, events: Any, inside: scope.Scope, is_nested: bool) -> Any:
    people.pending.pop(id(source), None)
    outer = scope.enter(inside)
    try:
        with scope.cancelled_at_stop(getattr(source, "cancel", None)):
            async with contextlib.aclosing(events):
                async for event in events:
                    if "result" in event:
                        # Now, since the caller may never ask for the event after this one.
                        inside.open = False
                        _note_result(source, event["result"], inside, is_nested)
                    yield event
    finally:
        inside.open = False
        scope.enter(outer)


def _note_result(source: Any, result: Any, inside: scope.Scope, is_nested: bool) -> None:
    if waiting := getattr(result, "interrupts", None):
        people.pending[id(source)] = [interrupts.trace(each, source, inside) for each in waiting]
    elif wire.start["script"] and not is_nested and not wire.stopped:
        wire.tell("result", answer=answer_of(result))


def prompt_text(prompt: Any) -> str | None:
    """None for what only resumes the agent: answers, a checkpoint, or nothing."""
    if isinstance(prompt, str):
        return prompt
    if not isinstance(prompt, list) or all("interruptResponse" in item for item in prompt):
        return None
    blocks = [
        block for item in prompt if isinstance(item, dict) for block in item.get("content", [item])
    ]
    return "\n".join(block["text"] for block in blocks if "text" in block)


def answer_of(result: Any) -> str:
    """For a Swarm or a Graph, that of the node that ran last."""
    order = getattr(result, "node_history", None) or getattr(result, "execution_order", None)
    if order and (last := result.results.get(order[-1].node_id)):
        return answer_of(last.result)
    return str(result).strip()
