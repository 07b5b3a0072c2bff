"""Running an agent that was loaded by name, as its user's own loop would."""

import functools
from typing import Any

from strands import Agent
from strands.hooks import AfterToolsEvent
from strands.multiagent.base import MultiAgentBase, Status

from .. import frameworks, people
from ..report import Refusal, say
from ..scope import Scope
from ..wire import wire
from . import histories, interrupts, restoring
from .invocations import answer_of
from .watch import watch_of

_LONGEST_INVOCATION = 200
"""The SDK recurses at each iteration, and runs out of stack near 318."""
_SLICE = "[Mihari ends this invocation here, and goes on in a new one.]"


def driver_for(target: object) -> frameworks.Driver | None:
    if isinstance(target, Agent):
        return functools.partial(_drive_agent, target)
    return functools.partial(_drive_team, target) if isinstance(target, MultiAgentBase) else None


def _drive_agent(agent: Any) -> str:
    prompt = wire.start["prompt"]
    restoring.restore(agent, "", holding=prompt is None)
    agent.add_hook(_slice, AfterToolsEvent, order=float("inf"))
    if prompt is None:
        prompt = restoring.resuming_prompt(agent, _held_answers(agent))
    while True:
        result = agent(prompt)
        waiting = people.pending.get(id(agent), [])
        is_sliced = bool(agent.messages) and agent.messages[-1]["content"] == [{"text": _SLICE}]
        if is_sliced:
            agent.messages.pop()
        histories.keep_task(agent.messages, wire.start["task_text"])
        watch_of(agent).save(agent)
        if waiting:
            prompt = interrupts.responses(waiting, parkable=True)
        elif result.stop_reason == "checkpoint":
            prompt = {"checkpointResume": {"checkpoint": result.checkpoint.to_dict()}}
        elif is_sliced or wire.ask("more").result()["more"]:
            prompt = None
        else:
            return answer_of(result)


def _slice(event: Any) -> None:
    if watch_of(event.agent).turns >= _LONGEST_INVOCATION and not event.end_turn:
        event.end_turn = _SLICE


def _held_answers(agent: Any) -> Any:
    """For the interrupts at which the session was parked."""
    held = [
        interrupts.trace(each, agent, Scope(wire.start["task"]))
        for each in agent._interrupt_state.interrupts.values()
        if each.response is None and each.id in wire.start["held"]
    ]
    return interrupts.responses(held, parkable=True, restored=True)


def _drive_team(team: Any) -> str:
    """A Swarm or a Graph keeps no conversation, so each run is from the top, like a script's."""
    wire.start["script"] = True
    frameworks.announce("strands", [])
    result = team(wire.start["prompt"])
    while result.interrupts:
        result = team(interrupts.responses(people.pending[id(team)], parkable=False))
    if failures := [n.result for n in result.results.values() if isinstance(n.result, Exception)]:
        raise failures[0]
    if result.status is not Status.COMPLETED:
        cause = say("The {team} ended unfinished, at a limit of its own.", team=type(team).__name__)
        raise Refusal(cause, say("Check its timeouts, and its limits on hand-offs and nodes."))
    return answer_of(result)
