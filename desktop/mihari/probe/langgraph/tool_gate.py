"""What a graph adds to the gate on a LangChain tool: replays, interrupts and parallel calls."""

import contextlib
from collections.abc import Iterator

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import GraphInterrupt, ParentCommand

from ..kit import scope
from ..langchain.tool_gate import GatedCall
from ..protocol import Json
from ..wire import wire
from . import interrupts, parallel_calls, runs
from .graph_call import GraphCall


class GatedGraphCall(GatedCall):
    call: GraphCall
    among_siblings = staticmethod(parallel_calls.kept_together)

    def _find_call(self) -> GraphCall:
        self._run, self._innermost = runs.current(), runs.innermost()
        run, key = self._run, self._input.key
        inside = scope.current() or (run.scope if run else scope.Scope(wire.start.turn))
        if run and run.holds(inside):
            return run.take(self._input)
        label = run.label if run else ""
        return GraphCall(key or "", inside.turn, label, inside.call, by_code=True)

    def is_under_way(self) -> bool:
        return super().is_under_way() and self._innermost is runs.innermost()

    @contextlib.contextmanager
    def running(self) -> Iterator[tuple[list[object], dict[str, object]]]:
        config = var_child_runnable_config.set(self._own(var_child_runnable_config.get()))
        try:
            with super().running() as (args, options):
                own = {k: self._own(v) if k == "config" else v for k, v in options.items()}
                yield [*args[:1], *map(self._own, args[1:])], own
        finally:
            var_child_runnable_config.reset(config)

    def _on_raised(self, error: Exception) -> None:
        call, run = self.call, self._run
        if isinstance(error, GraphInterrupt):
            call.suspend()
            if run:
                # In a script, LangGraph hands out answers by position, so none may be skipped.
                call.replayable = run.is_driven
                interrupts.note_in_tool(run, call, error.args[0])
        elif isinstance(error, ParentCommand):
            call.finish(error.args[0])
        elif run and run.is_driven and interrupts.why_unfit(error):  # It will ask again.
            parallel_calls.take_back_answer(run.loop.checkpointer, call.id)
            call.refusal = call.remark = None
            call.suspend()
        else:
            super()._on_raised(error)

    def _own(self, config: Json) -> Json:
        run = self._run
        if run is None or not run.is_driven or self.call.parent is not run.scope.call:
            return config
        return parallel_calls.config_for(self.call, config, run.loop.checkpointer)
