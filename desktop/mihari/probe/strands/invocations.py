"""An invocation of an agent, a Swarm or a Graph, by the user's code or by Mihari's driver."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

from strands import Agent

from .. import protocol as p
from ..kit import questions, scope
from ..kit.falsy_answer import with_false_noes
from ..kit.histories import LOST
from ..kit.reporting import notice, say
from ..kit.scope import Scope
from ..kit.wrapping import Method
from ..protocol import Json
from ..wire import wire
from . import interrupts, restoring, traits
from .messages import closing, text_result
from .tracking import announce, tracker_of

_DEFAULT_NAME = "Strands Agents"
_ABANDONED = "This call was abandoned before it was carried out: the user gave a new prompt."

Events = AsyncIterator[dict[str, Any]]


async def of_agent(stream: Method, agent: Agent, prompt: Json = None, **options: object) -> Events:
    tracker = tracker_of(agent)
    if tracker.scope.open:  # The SDK refuses, joins or allows it. It is no new turn.
        events = stream(agent, prompt, **options)
    else:
        outer = scope.current()
        text = prompt_text(prompt)
        tracker.scope = scope.for_invocation(text, tracker.scope.turn)
        within = tracker.scope.call
        name = within.tool if within and agent.name == _DEFAULT_NAME else agent.name
        tracker.label = str(name) if outer else ""
        tracker.model_calls = 0
        announce(agent)
        prompt = restoring.place_child(agent, _with_false_noes(prompt))
        await _prepare_own_history(agent, has_new_prompt=prompt_text(prompt) is not None)
        events = _follow(
            agent, lambda given: stream(agent, given, **options), prompt, tracker.scope, outer
        )
    try:
        async with contextlib.aclosing(events):
            async for event in events:
                yield event
    finally:
        tracker.save(agent)


async def _prepare_own_history(agent: Agent, *, has_new_prompt: bool) -> None:
    """Close the unfinished turn that a script's own session manager may have brought back."""
    tracker = tracker_of(agent)
    inherits = not tracker.invoked and agent._session_manager is not None and bool(agent.messages)
    tracker.invoked = True
    if not scope.runs_own_loop():
        return
    if inherits:
        notice(
            say(
                "From its own session manager, the agent inherited {count} messages and this "
                "state: {state}",
                count=len(agent.messages),
                state=p.to_json(agent.state.get())[:500],
            )
        )
    interrupted = agent._interrupt_state.activated
    if has_new_prompt and (inherits or interrupted):
        await _close_history(agent, _ABANDONED if interrupted else LOST)
    if has_new_prompt and interrupted:
        notice(say("The new prompt abandons the question at which the agent had stopped."))


async def _close_history(agent: Agent, unfinished: str) -> None:
    """End the open calls, or the SDK would raise, or send two user messages in a row."""
    pending = agent._interrupt_state.pending_tool_execution
    finished = {r["toolUseId"]: r for r in pending.completed_tool_results} if pending else {}
    agent._interrupt_state.deactivate()
    tracker_of(agent).calls.clear()
    added = closing(agent.messages, lambda key: finished.get(key) or text_result(key, unfinished))
    await agent._append_messages(*added)  # By this way, its session manager hears of them.


async def of_team(
    stream: Method, team: object, task: Json, *args: object, **options: object
) -> Events:
    outer = scope.current()
    inside = scope.for_invocation(prompt_text(task), team.__dict__.get("_mihari_turn", ""))
    team.__dict__["_mihari_turn"] = inside.turn
    inside.is_team = True
    task = _with_false_noes(task)
    events = _follow(team, lambda given: stream(team, given, *args, **options), task, inside, outer)
    async with contextlib.aclosing(events):
        async for event in events:
            yield event


async def _follow(
    source: object, invoke: Callable[[Json], Any], prompt: Json, inside: Scope, outer: Scope | None
) -> Any:
    before = scope.enter(inside)
    try:
        with scope.cancelled_at_stop(getattr(source, "cancel", None)):
            while inside.open:
                questions.pending.pop(id(source), None)
                async with contextlib.aclosing(invoke(prompt)) as events:
                    async for event in events:
                        if "result" not in event or _concludes(
                            source, event["result"], inside, outer
                        ):
                            yield event
                if not inside.open or id(source) not in questions.pending:
                    break
                waiting = questions.pending[id(source)]
                prompt = await asyncio.to_thread(interrupts.responses, waiting, parkable=False)
    finally:
        inside.open = False
        scope.enter(before)


def _concludes(source: object, result: Any, inside: Scope, outer: Scope | None) -> bool:
    """Handle a result. False if its interrupts must be answered here, inside a user's tool."""
    if waiting := getattr(result, "interrupts", None):
        questions.pending[id(source)] = [interrupts.trace(each, source, inside) for each in waiting]
        if outer and outer.call and not outer.is_team and not traits.relays_interrupts(outer.call):
            return False
    elif scope.runs_own_loop() and outer is None and not wire.stopped:
        wire.tell(p.Result(answer_of(result)))
    inside.open = False  # Now, since the caller may never ask for the event after this one.
    return True


def _with_false_noes(prompt: Json) -> Json:
    return with_false_noes(prompt) if prompt_text(prompt) is None else prompt


def prompt_text(prompt: Json) -> str | None:
    """The text of a prompt. None for what only resumes: answers, a checkpoint, or nothing."""
    if isinstance(prompt, str):
        return prompt
    if not isinstance(prompt, list) or all("interruptResponse" in item for item in prompt):
        return None
    blocks = [
        block for item in prompt if isinstance(item, dict) for block in item.get("content", [item])
    ]
    return "\n".join(block["text"] for block in blocks if "text" in block)


def answer_of(result: Any) -> str:
    """A result's text. For a Swarm or a Graph, that of the node that ran last."""
    order = getattr(result, "node_history", None) or getattr(result, "execution_order", None)
    if order and (last := result.results.get(order[-1].node_id)):
        return answer_of(last.result)
    return str(result).strip()
