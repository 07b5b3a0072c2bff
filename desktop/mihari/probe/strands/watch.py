"""What the probe knows of one Strands agent."""

import contextlib
import threading
from dataclasses import dataclass
from typing import Any

from strands.types.session import encode_bytes_values

from .. import frameworks, scope
from ..calls import Call
from ..falsy_answer import marked
from ..saving import Saver
from ..wire import wire
from . import traits

STATE = "state/"
_DEFAULT_NAME = "Strands Agents"


@dataclass(eq=False)
class StrandsCall(Call):
    selected: Any = None
    """The tool object."""
    restored: bool = False
    """It was under way when the session was parked."""
    result: Any = None
    """What the tool returned, before any hook saw it."""
    outer: scope.Scope | None = None

    def describe(self, tool: Any, tool_use: Any) -> None:
        self.selected, self.args = tool, tool_use.get("input")
        self.tool = tool.tool_name if tool else str(tool_use.get("name"))
        if tool:
            self.description, self.trait = traits.description_of(tool), traits.trait_of(tool)
            schema = tool.tool_spec.get("inputSchema") or {}
            self.schema = schema.get("json", schema)


class Watch:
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
        self.turns = 0
        self.echo = False
        self.invoked = False
        self._saving = threading.Lock()

    def keep_history(self, owner: str) -> Saver:
        self.owner, self.saver = owner, Saver(owner, lambda data: marked(encode_bytes_values(data)))
        return self.saver

    def save(self, agent: Any) -> None:
        if self.saver is None or self.owner is None:
            return
        # A tool on another thread may change the state as it is copied. The next save has it.
        with self._saving, contextlib.suppress(RuntimeError):
            # After Stop, the SDK fills the history with results of its own invention.
            self.saver.save(None if wire.stopped else agent.messages, _values_of(agent))

    def call_for(self, agent: Any, tool_use: Any) -> StrandsCall:
        key = str(tool_use.get("toolUseId"))
        if key not in self.calls:
            if self.scope.open and key in requested_keys(agent.messages):
                call = StrandsCall(key, self.scope.task, self.label, self.scope.call, self.owner)
            else:  # Code made this call, not the model.
                outer = scope.current() or self.scope
                call = StrandsCall(key, outer.task, self.label, outer.call, by_code=True)
            self.calls[key] = call
        return self.calls[key]


def _values_of(agent: Any) -> dict[str, Any]:
    """What `take_snapshot` gives, but not copied: that would cost the whole state at each save."""
    return {
        "interrupt_state": agent._interrupt_state.to_dict(),
        "conversation_manager_state": agent.conversation_manager.get_state(),
        "model_state": agent._model_state,
        **{STATE + key: value for key, value in list(agent.state._data.items())},
    }


def watch_of(agent: Any) -> Watch:
    if "_mihari" not in agent.__dict__:
        agent.__dict__["_mihari"] = Watch()
    watch: Watch = agent.__dict__["_mihari"]
    return watch


def requested_keys(messages: list[Any]) -> list[str]:
    """The ids of the calls that the last message asks for."""
    blocks = messages[-1]["content"] if messages else []
    return [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]


def label_for(agent: Any, within: Call | None) -> str:
    return str(within.tool if within and agent.name == _DEFAULT_NAME else agent.name)


def announce(agent: Any) -> None:
    tools = [
        {"name": name, "description": traits.description_of(tool), "trait": traits.trait_of(tool)}
        for name, tool in agent.tool_registry.registry.items()
    ]
    frameworks.announce("strands", tools)
