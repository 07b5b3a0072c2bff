"""Strands has no global hook, so these few methods are wrapped before the user's code gets them."""

import functools
from typing import Any

import strands.agent.agent
import strands.event_loop.event_loop
import strands.tools.executors._executor
from strands import Agent
from strands.handlers.callback_handler import PrintingCallbackHandler, null_callback_handler
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent, MessageAddedEvent
from strands.multiagent import Swarm
from strands.multiagent.graph import Graph
from strands.types.tools import AgentTool

from .. import frameworks
from ..imports import for_each_subclass, wrap
from ..wire import wire
from . import invocations, model_calls, side_calls, tool_calls
from .watch import announce, requested_keys, watch_of

_FIRST, _LAST = float("-inf"), float("inf")
# Taken from where the SDK uses them: their own modules have moved between versions.
_REGISTRY = vars(strands.agent.agent)["MiddlewareRegistry"]
_TOOL_STAGE = vars(strands.tools.executors._executor)["ExecuteToolStage"]
_MODEL_STAGE = vars(strands.event_loop.event_loop)["InvokeModelStage"]
_AGENT_PRIVATES = (
    *("_interrupt_state.interrupts", "_interrupt_state.activated", "_model_state", "state._data"),
    *("_session_manager", "_append_messages", "_middleware_registry.invoke"),
)


def attach() -> None:
    wrap(Agent, "__init__", _initialize)
    wrap(Agent, "stream_async", invocations.of_agent)
    wrap(Swarm, "__init__", _without_default_timeouts)
    wrap(Swarm, "stream_async", invocations.of_team)
    wrap(Graph, "stream_async", invocations.of_team)
    wrap(_REGISTRY, "invoke", _gate_innermost)
    for_each_subclass(AgentTool, _check_its_starts)
    side_calls.attach()


def _check_its_starts(kind: type) -> None:
    if "stream" in vars(kind):
        wrap(kind, "stream", tool_calls.check_gated)


def _initialize(original: Any, agent: Any, *args: Any, **kwargs: Any) -> None:
    if not wire.start["script"]:  # With a fixed id, it would mix Mihari's sessions on disk.
        kwargs.pop("session_manager", None)
    original(agent, *args, **kwargs)
    with frameworks.guarding("strands-agents"):
        frameworks.require_names(agent, *_AGENT_PRIVATES)
    watch = watch_of(agent)
    if type(agent.callback_handler) is PrintingCallbackHandler:  # The timeline shows the stream.
        agent.callback_handler, watch.echo = null_callback_handler, True
    agent.add_hook(tool_calls.before_hooks, BeforeToolCallEvent, order=_FIRST)
    agent.add_hook(tool_calls.after_hooks, BeforeToolCallEvent, order=_LAST)
    agent.add_hook(tool_calls.finish, AfterToolCallEvent, order=_LAST)
    agent.add_hook(_save_reply, MessageAddedEvent, order=_LAST)
    announce(agent)


def _without_default_timeouts(original: Any, swarm: Any, *args: Any, **kwargs: Any) -> None:
    """They would run while a person thinks. The session's own time budget doesn't."""
    a_year = 365 * 86_400.0
    original(swarm, *args, **{"execution_timeout": a_year, "node_timeout": a_year, **kwargs})


def _save_reply(event: Any) -> None:
    """One that asks for calls is saved at their gate."""
    if event.message["role"] == "assistant" and not requested_keys([event.message]):
        watch_of(event.agent).save(event.agent)


def _gate_innermost(original: Any, registry: Any, stage: Any, context: Any, terminal: Any) -> Any:
    """Inside all of the user's middleware, where nothing can change a call any more."""
    if stage is _TOOL_STAGE:
        terminal = functools.partial(tool_calls.gate, run=terminal)
    elif stage is _MODEL_STAGE:
        terminal = functools.partial(model_calls.gate, run=terminal)
    return original(registry, stage, context, terminal)
