"""A `BidiAgent`, which keeps one connection open, and so has tool calls but no iterations."""

from types import ModuleType
from typing import Any

from .. import protocol as p
from ..kit import attaching, scope
from ..kit.model_calls import ModelCall
from ..kit.wrapping import Method, wrap
from . import tool_gate
from .model_gate import call_to
from .tracking import announce, tracker_of


def attach(module: ModuleType) -> None:
    with attaching.guarding("strands-agents"):
        wrap(module.BidiAgent, "__init__", _initialize)
        wrap(module.BidiAgent, "start", _start)
        wrap(module._AgentLoop, "_record_usage", _count)


def _initialize(original: Method, agent: Any, *args: object, **options: object) -> None:
    original(agent, *args, **options)
    tool_gate.add_hooks(agent)
    announce(agent)


def _start(original: Method, agent: Any, *args: object, **options: object) -> object:
    tracker_of(agent).scope = scope.for_invocation("")
    tracker_of(agent).takes_calls_as_they_come = True
    return original(agent, *args, **options)


def _count(original: Method, loop: Any, event: Any) -> None:
    """Report each usage as a model call. Asking for the next is what lets a budget end the run."""
    original(loop, event)
    _asked(loop).end(p.Usage(event.input_tokens, event.output_tokens))
    _asked(loop).end_unpaid()


def _asked(loop: Any) -> ModelCall:
    call = call_to(loop._agent.model)
    call.permission_aside()
    return call
