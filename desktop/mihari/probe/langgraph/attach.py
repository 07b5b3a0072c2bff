"""A callback can't hold or replace a call, so these methods are wrapped before any graph runs."""

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph import types
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.pregel import Pregel
from langgraph.pregel._loop import PregelLoop

from ..kit import attaching
from ..kit.wrapping import wrap
from ..langchain import tool_gate
from . import falsy_answers, invocations, model_gate
from .tool_gate import GatedGraphCall


def attach() -> None:
    attaching.require_names(BaseTool, "_filter_injected_args")
    attaching.require_names(BaseChatModel, "_get_ls_params", "_convert_input")
    if hasattr(types, "_validate_resume"):  # The oldest versions check no answer.
        wrap(types, "_validate_resume", falsy_answers.in_result)
    wrap(JsonPlusSerializer, "loads_typed", falsy_answers.in_result)
    wrap(Pregel, "stream", invocations.of_graph)
    wrap(Pregel, "astream", invocations.of_async_graph)
    wrap(PregelLoop, "tick", invocations.on_step)
    wrap(PregelLoop, "put_writes", invocations.on_writes)
    wrap(BaseChatModel, "_generate_with_cache", model_gate.generate)
    wrap(BaseChatModel, "_agenerate_with_cache", model_gate.agenerate)
    wrap(BaseChatModel, "stream", model_gate.stream)
    wrap(BaseChatModel, "astream", model_gate.astream)
    for name in ("_iter_v2_events", "_aiter_v2_events"):
        if hasattr(BaseChatModel, name):  # The oldest versions have no such events.
            wrap(BaseChatModel, name, model_gate.events)
    tool_gate.gated_call_class = GatedGraphCall
