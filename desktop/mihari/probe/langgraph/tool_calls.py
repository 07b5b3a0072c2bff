"""A LangChain tool call. The gate is on the tool itself, inside all middleware."""

import asyncio
import contextlib
import contextvars
import functools
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import GraphInterrupt, ParentCommand

from .. import scope
from ..falsy_answer import as_no
from ..turns import LOST
from ..wire import awaited, wire
from . import interrupts, own_answers, results, runs, siblings
from .batches import GraphCall
from .tool_inputs import ToolInput, schema_of

_allowed: contextvars.ContextVar["_Passage | None"] = contextvars.ContextVar("tool", default=None)
_gates: set[Any] = set()


class _Passage:
    """One call's way through the gate."""

    def __init__(self, tool: Any, method: Any, name: str, args: Any, options: Any) -> None:
        self.tool, self.methods = tool, {method}
        self._args, self._options = list(args), dict(options)
        self._keyword = None if args else "input" if name.endswith("invoke") else "tool_input"
        given = options[self._keyword] if self._keyword else args[0]
        self._input = ToolInput(tool, given, options.get("tool_call_id"))
        self.run, self.context = runs.current(), runs.innermost()
        call = self.call = self._find_call()
        if not call.ended:
            self._input.reveal(call.args)
            call.tool, call.args = tool.name, self._input.shown
            call.description, call.schema = tool.description, schema_of(tool)

    def _find_call(self) -> GraphCall:
        run, key = self.run, self._input.key
        inside = scope.current() or (run.scope if run else scope.Scope(wire.start["task"]))
        if run and run.holds(inside):
            return run.take(key, self.tool.name, self._input.shown)
        label = run.label if run else ""
        return GraphCall(key or "", inside.task, label, inside.call, by_code=True)

    async def awaited_permission(self) -> str | None:
        try:
            return await awaited(self.call.permission())
        except asyncio.CancelledError:  # Its question is withdrawn. A later try is a new call.
            self.call.ended, self.call.replayable = True, False
            raise

    def refuse(self, refusal: str) -> None:
        results.finish(self.call, results.error(self.call.key, self.call.tool, refusal))

    @contextlib.contextmanager
    def running(self) -> Iterator[tuple[list[Any], dict[str, Any]]]:
        """Gives the arguments for the tool's method."""
        call = self.call
        args = [*self._args[:1], *map(self._own, self._args[1:])]
        options = {k: self._own(v) if k == "config" else v for k, v in self._options.items()}
        if self._keyword:
            options[self._keyword] = self._input.with_args(call.args)
        else:
            args[0] = self._input.with_args(call.args)
        allowed = _allowed.set(self)
        config = var_child_runnable_config.set(self._own(var_child_runnable_config.get()))
        try:
            with call.in_progress():
                yield args, options
        except GraphInterrupt as raised:
            call.suspend()
            if self.run:
                # In a script, LangGraph hands out answers by position, so none may be skipped.
                call.replayable = self.run.is_driven
                interrupts.note_in_tool(self.run, call, raised.args[0])
            raise
        except ParentCommand as raised:
            results.finish(call, raised.args[0])
            raise
        except asyncio.CancelledError:  # As by a timeout, after which the graph may go on.
            call.ended, call.output = True, results.error(call.key, call.tool, LOST)
            call.end("unknown", LOST)
            raise
        except Exception as error:
            self._fail(error)
            raise
        finally:
            var_child_runnable_config.reset(config)
            _allowed.reset(allowed)

    def _fail(self, error: Exception) -> None:
        call = self.call
        if self.run and self.run.is_driven and interrupts.why_unfit(error):  # It will ask again.
            own_answers.take_back(self.run.loop.checkpointer, call.id)
            call.refusal = call.remark = None
            call.suspend()
        else:
            call.raised = error
            text = f"{type(error).__name__}: {error}"
            results.finish(call, results.error(call.key, call.tool, text))

    def _own(self, config: Any) -> Any:
        if (
            self.run is None
            or not self.run.is_driven
            or self.call.parent is not self.run.scope.call
        ):
            return config
        return own_answers.config_for(self.call, config, self.run.loop.checkpointer)

    def verdict(self) -> Any:
        """In place of a call that doesn't run now, in the form that its caller expects.

        To a node's own code, a refusal tests as false.
        """
        call, key, output = self.call, self._input.key, self.call.output
        if not key and call.raised:
            raise call.raised
        if not isinstance(output, ToolMessage):
            return output
        if key:
            return output.model_copy(update={"tool_call_id": key})
        return as_no(output.content) if output.status == "error" else output.content


def _has_passed(tool: Any, method: Any) -> bool:
    """A tool's `invoke` calls its `run`. That is one call, unless it comes round again."""
    passage = _allowed.get()
    if passage is None or passage.tool is not tool or method in passage.methods:
        return False
    if not passage.call.running or passage.context is not runs.innermost():
        return False
    passage.methods.add(method)
    return True


def is_gated(method: Any) -> bool:
    return method in _gates


def gated(method: Any, name: str) -> Any:
    @functools.wraps(method)
    def gate(tool: Any, /, *args: Any, **options: Any) -> Any:
        if _has_passed(tool, method):
            return method(tool, *args, **options)
        passage = _Passage(tool, method, name, args, options)
        if not passage.call.ended and (refusal := passage.call.permission().result()):
            passage.refuse(refusal)
        if passage.call.ended:
            return passage.verdict()
        with passage.running() as (shown, rest):
            output = method(tool, *shown, **rest)
        return results.finish(passage.call, output)

    @functools.wraps(method)
    async def async_gate(tool: Any, /, *args: Any, **options: Any) -> Any:
        if _has_passed(tool, method):
            return await method(tool, *args, **options)
        async with siblings.kept_together() as let_through:
            passage = _Passage(tool, method, name, args, options)
            call = passage.call
            if not call.ended and (refusal := await passage.awaited_permission()):
                passage.refuse(refusal)
            if call.ended:
                return passage.verdict()
            let_through()
            with passage.running() as (shown, rest):
                output = await method(tool, *shown, **rest)
            return results.finish(call, output)

    chosen = async_gate if name.startswith("a") else gate
    _gates.add(chosen)
    return chosen
