"""What the adapter keeps about one invocation of a graph."""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config

from ..kit import scope
from ..kit.questions import Interruption
from ..langchain.tool_inputs import ToolInput
from .checkpoints import JournalCheckpointer
from .graph_call import GraphCall
from .step_calls import StepCalls

_DEFAULT_NAME = "LangGraph"

_current: contextvars.ContextVar["Run | None"] = contextvars.ContextVar("mihari_run", default=None)
under_way: list["Run"] = []
_suspended: dict[object, StepCalls] = {}


class Run:
    def __init__(self, name: str, thread: str, inside: scope.Scope) -> None:
        self.thread, self.scope = thread, inside
        self.is_nested = scope.current() is not None
        self.outer = _current.get()
        self._outer_node = _running_node()
        self.label = self._label(name) if self.is_nested else ""
        self.loop: Any = None
        """LangGraph's own, from its first step on."""
        self.step_calls = StepCalls(inside, self.label, None)
        self.questions: dict[str, list[Interruption]] = {}
        """For each interrupt that it has raised, by id."""
        self.raised_below: dict[str, list[Interruption]] = {}
        """The same, from its tools and subgraphs, which know what the interrupt is about."""
        self.model_step: int | None = None
        """The step of its latest model call."""

    def _label(self, name: str) -> str:
        if name != _DEFAULT_NAME:
            return name
        if self.outer and self.outer.scope.call is self.scope.call:
            return self.outer.label
        return self.scope.call.tool if self.scope.call else ""

    def begin(self, loop: Any) -> None:
        self.loop = loop
        namespace = "|".join(loop.checkpoint_ns)
        # A tool's stack can't be restored, and so neither can a graph that it runs.
        owner = namespace if self.is_driven and self.scope.call is None else None
        self._place = (self.scope.turn, self.scope.call, self.thread, namespace)
        self.step_calls = _suspended.pop(self._place, StepCalls(self.scope, self.label, owner))
        if isinstance(self.scope.call, GraphCall) and loop.checkpointer and not self.is_driven:
            self.scope.call.replayable = False  # A node's subgraphs are known by their order.
        saved = loop.checkpointer
        if owner is not None and saved.goes_on and not self.step_calls.calls:
            self.step_calls.restore(saved.messages(owner), saved.places(owner), loop.step)

    def take(self, input: ToolInput) -> GraphCall:
        """As `StepCalls.take`, for the running node. Its place is saved before it can run."""
        saving, node = self, _running_node()
        # A subgraph with no checkpoints starts again whenever the node that runs it does.
        while not saving.loop.checkpointer and saving.outer and saving.outer.holds(self.scope):
            saving, node = saving.outer, saving._outer_node
        if saving is self or not saving.loop.checkpointer:
            return self._take(input.key, input, _running_node())
        self.step_calls.forget(self.step_calls.find(input.key, input.tool, input.shown))
        call = saving._take(None, input, node)
        call.agent = self.label
        return call

    def _take(self, key: str | None, input: ToolInput, node: str) -> GraphCall:
        call = self.step_calls.take(key, input, self, self.step, node)
        if call.owner is not None and not call.ended:
            saved = self.loop.checkpointer
            if call.by_code:
                saved.remember(own_calls=True)
            saved.put_place(call.owner, self.loop.checkpoint["id"], call.id, call.place)
        return call

    def suspend(self) -> None:
        """Keep its calls for the run that resumes this one."""
        _suspended[self._place] = self.step_calls

    @property
    def is_driven(self) -> bool:
        """Whether Mihari runs it, as a graph loaded by name or a part of one."""
        return isinstance(self.loop.checkpointer, JournalCheckpointer)

    @property
    def step(self) -> int:
        return int(self.loop.step)

    def holds(self, inside: scope.Scope) -> bool:
        """Whether that is one of its nodes, and not the inside of one of its tools."""
        return inside.call is self.scope.call

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            with scope.entered(self.scope):
                yield
        finally:
            _current.reset(token)


def _running_node() -> str:
    metadata = (var_child_runnable_config.get() or {}).get("metadata") or {}
    return str(metadata.get("langgraph_checkpoint_ns", "")).rpartition(":")[2]


def innermost() -> Run | None:
    return _current.get()


def current() -> Run | None:
    """The run that this code is in. A bare thread is taken for a part of the latest."""
    candidates = [*under_way, _current.get()]
    return next((run for run in reversed(candidates) if run and run.loop and run.scope.open), None)
