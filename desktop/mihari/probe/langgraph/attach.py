"""A callback can't hold or replace a call, so these methods are wrapped before any graph runs."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph import types
from langgraph.pregel import Pregel
from langgraph.pregel._loop import PregelLoop

from .. import frameworks
from ..imports import for_each_subclass, wrap
from . import event_streams, interrupts, invocations, model_calls, tool_calls


def attach() -> None:
    frameworks.require_names(BaseTool, "_filter_injected_args")
    frameworks.require_names(BaseChatModel, "_get_ls_params", "_convert_input")
    if hasattr(types, "_validate_resume"):  # The oldest versions check no answer.
        wrap(types, "_validate_resume", interrupts.validated)
    wrap(Pregel, "stream", invocations.of_graph)
    wrap(Pregel, "astream", invocations.of_async_graph)
    wrap(PregelLoop, "tick", invocations.on_step)
    wrap(PregelLoop, "put_writes", invocations.on_writes)
    wrap(BaseChatModel, "_generate_with_cache", model_calls.generate)
    wrap(BaseChatModel, "_agenerate_with_cache", model_calls.agenerate)
    wrap(BaseChatModel, "stream", model_calls.stream)
    wrap(BaseChatModel, "astream", model_calls.astream)
    for name in ("_iter_v2_events", "_aiter_v2_events"):
        if hasattr(BaseChatModel, name):  # The oldest versions have no such events.
            wrap(BaseChatModel, name, event_streams.events)
    _gate(BaseTool)
    for_each_subclass(BaseTool, _gate)


def _gate(kind: Any) -> None:
    """Any subclass may override a way in, and never call the one that it inherits."""
    for name in ("invoke", "ainvoke", "run", "arun"):
        if not tool_calls.is_gated(method := getattr(kind, name)):
            setattr(kind, name, tool_calls.gated(method, name))
