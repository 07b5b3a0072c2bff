"""A LangChain tool call. The gate is on the tool itself, inside all middleware."""

import asyncio
import contextlib
import contextvars
import functools
from collections.abc import Iterator, Sequence

from langchain_core.messages import ToolMessage
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool
from langgraph.errors import GraphInterrupt, ParentCommand

from ..kit import scope
from ..kit.falsy_answer import falsy
from ..kit.histories import LOST
from ..kit.wrapping import Method
from ..protocol import Json
from ..wire import awaited, wire
from . import interrupts, parallel_calls, runs
from .graph_call import GraphCall, error_result
from .tool_inputs import ToolInput, schema_of

_allowed: contextvars.ContextVar["_GatedCall | None"] = contextvars.ContextVar("tool", default=None)
_gates: set[Method] = set()


class _GatedCall:
    """One call of a tool's method, from the gate to its end."""

    def __init__(
        self,
        tool: BaseTool,
        method: Method,
        name: str,
        args: Sequence[object],
        options: dict[str, Json],
    ) -> None:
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
        inside = scope.current() or (run.scope if run else scope.Scope(wire.start.turn))
        if run and run.holds(inside):
            return run.take(self._input)
        label = run.label if run else ""
        return GraphCall(key or "", inside.turn, label, inside.call, by_code=True)

    async def awaited_permission(self) -> str | None:
        try:
            return await awaited(self.call.permission())
        except asyncio.CancelledError:  # Its question is withdrawn. A later try is a new call.
            self.call.ended, self.call.replayable = True, False
            raise

    @contextlib.contextmanager
    def running(self) -> Iterator[tuple[list[object], dict[str, object]]]:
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
            with scope.running(call):
                yield args, options
        except GraphInterrupt as raised:
            call.suspend()
            if self.run:
                # In a script, LangGraph hands out answers by position, so none may be skipped.
                call.replayable = self.run.is_driven
                interrupts.note_in_tool(self.run, call, raised.args[0])
            raise
        except ParentCommand as raised:
            call.finish(raised.args[0])
            raise
        except asyncio.CancelledError:  # As by a timeout, after which the graph may go on.
            call.ended, call.output = True, error_result(call.key, call.tool, LOST)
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
            parallel_calls.take_back_answer(self.run.loop.checkpointer, call.id)
            call.refusal = call.remark = None
            call.suspend()
        else:
            call.raised = error
            call.fail(f"{type(error).__name__}: {error}")

    def _own(self, config: Json) -> Json:
        if (
            self.run is None
            or not self.run.is_driven
            or self.call.parent is not self.run.scope.call
        ):
            return config
        return parallel_calls.config_for(self.call, config, self.run.loop.checkpointer)

    def stand_in(self) -> object:
        """The output of a call that doesn't run now, in the form that its caller expects.

        To a node's own code, a refusal tests as false.
        """
        call, key, output = self.call, self._input.key, self.call.output
        if not key and call.raised:
            raise call.raised
        if not isinstance(output, ToolMessage):
            return output
        if key:
            return output.model_copy(update={"tool_call_id": key})
        return falsy(output.content) if output.status == "error" else output.content


def _has_passed(tool: BaseTool, method: Method) -> bool:
    """Whether this is the `run` inside an `invoke` that was allowed, and so the same call."""
    gated_call = _allowed.get()
    if gated_call is None or gated_call.tool is not tool or method in gated_call.methods:
        return False
    if not gated_call.call.running or gated_call.context is not runs.innermost():
        return False
    gated_call.methods.add(method)
    return True


def is_gated(method: Method) -> bool:
    return method in _gates


def gated(method: Method, name: str) -> Method:
    @functools.wraps(method)
    def gate(tool: BaseTool, /, *args: object, **options: object) -> object:
        if _has_passed(tool, method):
            return method(tool, *args, **options)
        gated_call = _GatedCall(tool, method, name, args, options)
        if not gated_call.call.ended and (refusal := gated_call.call.permission().result()):
            gated_call.call.fail(refusal)
        if gated_call.call.ended:
            return gated_call.stand_in()
        with gated_call.running() as (shown, rest):
            output = method(tool, *shown, **rest)
        return gated_call.call.finish(output)

    @functools.wraps(method)
    async def async_gate(tool: BaseTool, /, *args: object, **options: object) -> object:
        if _has_passed(tool, method):
            return await method(tool, *args, **options)
        async with parallel_calls.kept_together() as let_through:
            gated_call = _GatedCall(tool, method, name, args, options)
            call = gated_call.call
            if not call.ended and (refusal := await gated_call.awaited_permission()):
                gated_call.call.fail(refusal)
            if call.ended:
                return gated_call.stand_in()
            let_through()
            with gated_call.running() as (shown, rest):
                output = await method(tool, *shown, **rest)
            return call.finish(output)

    chosen = async_gate if name.startswith("a") else gate
    _gates.add(chosen)
    return chosen
