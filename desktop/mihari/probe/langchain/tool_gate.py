"""A LangChain tool call. The gate is on the tool itself, inside all middleware."""

import asyncio
import contextlib
import contextvars
import functools
from collections.abc import AsyncIterator, Callable, Iterator, Sequence

from langchain_core.messages import ToolMessage
from langchain_core.tools.base import BaseTool

from .. import protocol as p
from ..kit import attaching, scope
from ..kit.falsy_answer import falsy
from ..kit.histories import LOST
from ..kit.wrapping import Method, for_each_subclass, wrap
from ..protocol import Json
from ..wire import awaited, wire
from . import known_tools
from .tool_call import ToolCall, error_result
from .tool_inputs import ToolInput, schema_of

_allowed: contextvars.ContextVar["GatedCall | None"] = contextvars.ContextVar("tool", default=None)
_gates: set[Method] = set()


class GatedCall:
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
        call = self.call = self._find_call()
        if not call.ended:
            self._input.reveal(call.args)
            call.tool, call.args = tool.name, self._input.shown
            call.description, call.schema = tool.description, schema_of(tool)

    def _find_call(self) -> ToolCall:
        tools = [p.Tool(self.tool.name, self.tool.description)]
        attaching.announce_tools("langchain", tools)
        inside = scope.current() or scope.Scope(wire.start.turn)
        return ToolCall(self._input.key or "", inside.turn, "", inside.call, by_code=True)

    def is_under_way(self) -> bool:
        """Whether the code that runs now is this call's own."""
        return self.call.running

    @staticmethod
    @contextlib.asynccontextmanager
    async def among_siblings() -> AsyncIterator[Callable[[], None]]:
        """Around an async call. Gives what to call once the gate has let it through."""
        yield lambda: None

    async def awaited_permission(self) -> str | None:
        try:
            return await awaited(self.call.permission())
        except asyncio.CancelledError:  # Its question is withdrawn. A later try is a new call.
            self.call.ended, self.call.replayable = True, False
            raise

    @contextlib.contextmanager
    def running(self) -> Iterator[tuple[list[object], dict[str, object]]]:
        """Gives the arguments for the tool's method."""
        call, args, options = self.call, list(self._args), dict(self._options)
        if self._keyword:
            options[self._keyword] = self._input.with_args(call.args)
        else:
            args[0] = self._input.with_args(call.args)
        allowed = _allowed.set(self)
        try:
            with scope.running(call):
                yield args, options
        except asyncio.CancelledError:  # As by a timeout, after which its caller may go on.
            call.ended, call.output = True, error_result(call.key, call.tool, LOST)
            call.end("unknown", LOST)
            raise
        except Exception as error:
            self._on_raised(error)
            raise
        finally:
            _allowed.reset(allowed)

    def _on_raised(self, error: Exception) -> None:
        self.call.raised = error
        self.call.fail(f"{type(error).__name__}: {error}")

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


gated_call_class = GatedCall
"""LangGraph's adapter puts its own in this one's place."""


def _has_passed(tool: BaseTool, method: Method) -> bool:
    """Whether this is the `run` inside an `invoke` that was allowed, and so the same call."""
    gated_call = _allowed.get()
    if gated_call is None or gated_call.tool is not tool or method in gated_call.methods:
        return False
    if not gated_call.is_under_way():
        return False
    gated_call.methods.add(method)
    return True


def _gated(method: Method, name: str) -> Method:
    @functools.wraps(method)
    def gate(tool: BaseTool, /, *args: object, **options: object) -> object:
        if _has_passed(tool, method):
            return method(tool, *args, **options)
        gated_call = gated_call_class(tool, method, name, args, options)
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
        async with gated_call_class.among_siblings() as let_through:
            gated_call = gated_call_class(tool, method, name, args, options)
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


def attach() -> None:
    attaching.require_names(BaseTool, "_filter_injected_args")
    wrap(BaseTool, "__init__", known_tools.on_creation)
    _gate_class(BaseTool)
    for_each_subclass(BaseTool, _gate_class)


def _gate_class(kind: type) -> None:
    """Gate each way into a tool class. A subclass may override one, and never call its base."""
    for name in ("invoke", "ainvoke", "run", "arun"):
        if (method := getattr(kind, name)) not in _gates:
            setattr(kind, name, _gated(method, name))
