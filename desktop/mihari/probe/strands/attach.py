"""Strands has no global hook, so these few methods are wrapped before the user's code gets them."""

import functools
import math

import strands.agent.agent
import strands.event_loop.event_loop
import strands.handlers.callback_handler
import strands.tools.executors._executor
from strands import Agent
from strands.handlers.callback_handler import PrintingCallbackHandler, null_callback_handler
from strands.hooks import MessageAddedEvent
from strands.models import Model
from strands.multiagent import Swarm
from strands.multiagent.graph import Graph
from strands.types.tools import AgentTool

from .. import console
from ..kit import attaching, scope
from ..kit.import_hooks import after_import
from ..kit.wrapping import Method, for_each_subclass, wrap
from . import bidi, invocations, model_gate, tool_gate
from .messages import requested_keys
from .tracking import announce, tracker_of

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
    for_each_subclass(AgentTool, _check_stream)
    for_each_subclass(Model, _meter_model)
    vars(strands.handlers.callback_handler)["print"] = console.echo
    after_import("strands.bidi.agent.agent", bidi.attach)


def _check_stream(kind: type) -> None:
    if "stream" in vars(kind):
        wrap(kind, "stream", tool_gate.check_gated)


def _meter_model(kind: type) -> None:
    if "stream" in vars(kind):
        wrap(kind, "stream", model_gate.meter)


def _initialize(original: Method, agent: Agent, *args: object, **kwargs: object) -> None:
    if not scope.runs_own_loop():  # With a fixed id, it would mix Mihari's sessions on disk.
        kwargs.pop("session_manager", None)
    original(agent, *args, **kwargs)
    with attaching.guarding("strands-agents"):
        attaching.require_names(agent, *_AGENT_PRIVATES)
    tracker = tracker_of(agent)
    tracker.echo = type(agent.callback_handler) is PrintingCallbackHandler
    if tracker.echo and not scope.runs_own_loop():  # The timeline shows the stream.
        agent.callback_handler = null_callback_handler
    tool_gate.add_hooks(agent)
    agent.add_hook(_save_reply, MessageAddedEvent, order=math.inf)
    announce(agent)


def _without_default_timeouts(
    original: Method, swarm: Swarm, *args: object, **kwargs: object
) -> None:
    """Lift a Swarm's default timeouts, which would count the time that a question waits."""
    a_year = 365 * 86_400.0
    original(swarm, *args, **{"execution_timeout": a_year, "node_timeout": a_year, **kwargs})


def _save_reply(event: MessageAddedEvent) -> None:
    """Save a reply that has no tool calls. One that has is saved at their gate."""
    if event.message["role"] == "assistant" and not requested_keys([event.message]):
        tracker_of(event.agent).save(event.agent)


def _gate_innermost(
    original: Method, registry: object, stage: object, context: object, terminal: Method
) -> object:
    """Put the gates inside all of the user's middleware, where nothing can change a call."""
    if stage is _TOOL_STAGE:
        terminal = functools.partial(tool_gate.gate, run=terminal)
    elif stage is _MODEL_STAGE:
        terminal = functools.partial(model_gate.gate, run=terminal)
    return original(registry, stage, context, terminal)
