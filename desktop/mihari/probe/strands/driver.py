"""Running an agent that was loaded by name, as its user's own loop would."""

import functools
from typing import Any

from strands import Agent
from strands.hooks import AfterToolsEvent
from strands.multiagent.base import MultiAgentBase, Status
from strands.types.interrupt import InterruptResponseContent

from .. import protocol as p
from ..kit import attaching, questions, scope
from ..kit.reporting import CannotRun, say
from ..wire import wire
from . import interrupts, restoring
from .invocations import answer_of
from .messages import keep_prompt
from .tracking import announce, tracker_of

_LONGEST_INVOCATION = 200
"""The SDK recurses at each iteration, and runs out of stack near 318."""
_PAUSE = "[Mihari ends this invocation here, and goes on in a new one.]"


def driver_for(target: object) -> attaching.Driver | None:
    if isinstance(target, Agent):
        return functools.partial(_drive_agent, target)
    return functools.partial(_drive_team, target) if isinstance(target, MultiAgentBase) else None


def _drive_agent(agent: Agent) -> str:
    prompt: Any = wire.start.prompt
    restoring.restore(agent, "", holding=prompt is None)
    agent.add_hook(_end_long_invocation, AfterToolsEvent, order=float("inf"))
    if prompt is None:
        prompt = restoring.resuming_prompt(agent, _held_answers(agent))
    while True:
        result = agent(prompt)
        waiting = questions.pending.get(id(agent), [])
        was_split = bool(agent.messages) and agent.messages[-1]["content"] == [{"text": _PAUSE}]
        if was_split:
            agent.messages.pop()
        keep_prompt(agent.messages, wire.start.last_prompt)
        tracker_of(agent).save(agent)
        if waiting:
            prompt = interrupts.responses(waiting, parkable=True)
        elif result.stop_reason == "checkpoint" and result.checkpoint:
            prompt = {"checkpointResume": {"checkpoint": result.checkpoint.to_dict()}}
        elif was_split or wire.ask(p.AskMore()).result().has_message:
            prompt = None
        else:
            return answer_of(result)


def _end_long_invocation(event: AfterToolsEvent) -> None:
    if tracker_of(event.agent).model_calls >= _LONGEST_INVOCATION and not event.end_turn:
        event.end_turn = _PAUSE


def _held_answers(agent: Agent) -> list[InterruptResponseContent]:
    """The answers to the interrupts at which the session was parked."""
    held = [
        interrupts.trace(each, agent, scope.Scope(wire.start.turn))
        for each in agent._interrupt_state.interrupts.values()
        if each.response is None and each.id in wire.start.held
    ]
    return interrupts.responses(held, parkable=True, restored=True)


def _drive_team(team: MultiAgentBase) -> str:
    """Run a Swarm or a Graph. It keeps no conversation, so each run starts from the top."""
    scope.note_own_loop()
    announce(None)
    result = team(wire.start.prompt or "")
    while result.interrupts:
        result = team(interrupts.responses(questions.pending[id(team)], parkable=False))
    if failures := [n.result for n in result.results.values() if isinstance(n.result, Exception)]:
        raise failures[0]
    if result.status is not Status.COMPLETED:
        cause = say("The {team} ended unfinished.", team=type(team).__name__)
        advice = say("A hook may have cancelled a node. If not, check its timeouts and limits.")
        raise CannotRun(cause, advice)
    return answer_of(result)
