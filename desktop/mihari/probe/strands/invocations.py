"""An invocation of an agent, a Swarm or a Graph, by the user's code or by Mihari's driver."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

from .. import people, scope
from ..scope import Scope
from ..wire import wire
from . import inheriting, interrupts, restoring, traits
from .watch import announce, label_for, watch_of


async def of_agent(
    stream: Any, agent: Any, prompt: Any = None, **options: Any
) -> AsyncIterator[Any]:
    watch = watch_of(agent)
    if watch.scope.open:  # The SDK refuses, joins or allows it. It is no new task.
        events = stream(agent, prompt, **options)
    else:
        outer = scope.current()
        text = prompt_text(prompt)
        watch.scope = scope.for_invocation(text, watch.scope.task)
        watch.label = label_for(agent, watch.scope.call) if outer else ""
        watch.turns = 0
        announce(agent)
        prompt = restoring.place_child(agent, _with_false_noes(prompt))
        await inheriting.take_over(agent, has_new_prompt=prompt_text(prompt) is not None)
        events = _follow(
            agent, lambda given: stream(agent, given, **options), prompt, watch.scope, outer
        )
    try:
        async with contextlib.aclosing(events):
            async for event in events:
                yield event
    finally:
        watch.save(agent)


async def of_team(
    stream: Any, team: Any, task: Any, *args: Any, **options: Any
) -> AsyncIterator[Any]:
    outer = scope.current()
    inside = scope.for_invocation(prompt_text(task), team.__dict__.get("_mihari_task", ""))
    team.__dict__["_mihari_task"] = inside.task
    inside.is_team = True
    task = _with_false_noes(task)
    events = _follow(team, lambda given: stream(team, given, *args, **options), task, inside, outer)
    async with contextlib.aclosing(events):
        async for event in events:
            yield event


async def _follow(
    source: Any, invoke: Callable[[Any], Any], prompt: Any, inside: Scope, outer: Scope | None
) -> Any:
    before = scope.enter(inside)
    try:
        with scope.cancelled_at_stop(getattr(source, "cancel", None)):
            while inside.open:
                people.pending.pop(id(source), None)
                async with contextlib.aclosing(invoke(prompt)) as events:
                    async for event in events:
                        if "result" not in event or _concludes(
                            source, event["result"], inside, outer
                        ):
                            yield event
                if not inside.open or id(source) not in people.pending:
                    break
                waiting = people.pending[id(source)]
                prompt = await asyncio.to_thread(interrupts.responses, waiting, parkable=False)
    finally:
        inside.open = False
        scope.enter(before)


def _concludes(source: Any, result: Any, inside: Scope, outer: Scope | None) -> bool:
    """False for interrupts to be answered here: the SDK carries none out of a user's tool."""
    if waiting := getattr(result, "interrupts", None):
        people.pending[id(source)] = [interrupts.trace(each, source, inside) for each in waiting]
        if outer and outer.call and not outer.is_team and not traits.relays_interrupts(outer.call):
            return False
    elif wire.start["script"] and outer is None and not wire.stopped:
        wire.tell("result", answer=answer_of(result))
    inside.open = False  # Now, since the caller may never ask for the event after this one.
    return True


def _with_false_noes(prompt: Any) -> Any:
    return people.with_false_noes(prompt) if prompt_text(prompt) is None else prompt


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
