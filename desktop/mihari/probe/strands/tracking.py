"""What the adapter keeps about each Strands agent and its calls."""

import contextlib
import threading
from dataclasses import dataclass

from strands import Agent
from strands.types.session import encode_bytes_values
from strands.types.tools import AgentTool, ToolResult, ToolUse

from .. import protocol as p
from ..kit import attaching, scope
from ..kit.calls import Call
from ..kit.saving import Saver
from ..wire import wire
from . import traits
from .messages import requested_keys

STATE = "state/"
_ATTRIBUTE = "_mihari"


@dataclass(eq=False)
class StrandsCall(Call):
    selected: AgentTool | None = None
    restored: bool = False
    """It was under way when the session was parked."""
    result: ToolResult | None = None
    """What the tool returned, before any hook saw it."""
    outer: scope.Scope | None = None

    def describe(self, tool: AgentTool | None, tool_use: ToolUse) -> None:
        self.selected, self.args = tool, tool_use.get("input")
        self.tool = tool.tool_name if tool else str(tool_use.get("name"))
        if tool:
            self.description, self.trait = traits.description_of(tool), traits.trait_of(tool)
            schema = tool.tool_spec.get("inputSchema") or {}
            self.schema = schema.get("json", schema)


class Tracker:
    def __init__(self) -> None:
        self.scope = scope.Scope("", open=False)
        self.label = ""
        """Empty for an agent that nothing else invoked."""
        self.owner: str | None = None
        self.saver: Saver | None = None
        self.calls: dict[str, StrandsCall] = {}
        """Those of the latest model call that have not ended, by the provider's id."""
        self.background: dict[object, StrandsCall] = {}
        """Calls that outlive their model call, by the asyncio task that runs each."""
        self.model_calls = 0
        """In its latest invocation."""
        self.echo = False
        self.invoked = False
        self.takes_calls_as_they_come = False
        """Its model's calls are not the last message of its history."""
        self._saving = threading.Lock()

    def keep_history(self, owner: str) -> Saver:
        self.owner, self.saver = owner, Saver(owner, encode_bytes_values)
        return self.saver

    def save(self, agent: Agent) -> None:
        if self.saver is None or self.owner is None:
            return
        # A tool on another thread may change the state as it is copied. The next save has it.
        with self._saving, contextlib.suppress(RuntimeError):
            # After Stop, the SDK fills the history with results of its own invention.
            self.saver.save(None if wire.stopped else agent.messages, _values_of(agent))

    def call_for(self, agent: Agent, tool_use: ToolUse) -> StrandsCall:
        key = str(tool_use.get("toolUseId"))
        if key not in self.calls:
            is_models = self.takes_calls_as_they_come or key in requested_keys(agent.messages)
            if self.scope.open and is_models:
                call = StrandsCall(key, self.scope.turn, self.label, self.scope.call, self.owner)
            else:  # Code made this call, not the model.
                outer = scope.current() or self.scope
                call = StrandsCall(key, outer.turn, self.label, outer.call, by_code=True)
            self.calls[key] = call
        return self.calls[key]


def _values_of(agent: Agent) -> dict[str, p.Json]:
    """What `take_snapshot` gives, but not copied: that would cost the whole state at each save."""
    return {
        "interrupt_state": agent._interrupt_state.to_dict(),
        "conversation_manager_state": agent.conversation_manager.get_state(),
        "model_state": agent._model_state,
        **{STATE + key: value for key, value in list(agent.state._data.items())},
    }


def tracker_of(agent: Agent) -> Tracker:
    return existing_tracker(agent) or vars(agent).setdefault(_ATTRIBUTE, Tracker())


def existing_tracker(source: object) -> Tracker | None:
    return getattr(source, "__dict__", {}).get(_ATTRIBUTE)


def announce(agent: Agent | None) -> None:
    """Tell the supervisor of an agent. None stands for a Swarm or a Graph, which has no tools."""
    registry = agent.tool_registry.registry if agent else {}
    tools = [
        p.Tool(name, traits.description_of(tool), traits.trait_of(tool))
        for name, tool in registry.items()
    ]
    attaching.announce("strands", tools, gates_models=True)
