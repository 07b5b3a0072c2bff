"""A model call in any framework: asking whether it may be made, and reporting its reply."""

import contextlib
import contextvars
import dataclasses
from collections.abc import Iterator, MutableMapping
from concurrent.futures import Future

from .. import protocol as p
from ..protocol import Json
from ..wire import wire
from . import scope
from .estimates import tokens_in
from .reporting import mark_model_error

NO_ANSWER = "The model gave no answer in its last turn."

_KEPT_OF_RUNAWAY = 600
_ABOUT_TOOLS = ("tools", "tool_choice", "parallel_tool_calls", "tool_config")
_counted = contextvars.ContextVar("mihari_counted", default=False)


@contextlib.contextmanager
def already_counted() -> Iterator[None]:
    """Mark a model call as counted, since the model may hand its request on to another."""
    before = _counted.get()
    _counted.set(True)
    try:
        yield
    finally:
        _counted.set(before)  # Not by token: a generator may end in another context.


def is_counted() -> bool:
    return _counted.get()


def drop_tool_options(request: MutableMapping[str, Json]) -> None:
    """Remove a request's tools and their options. Some servers refuse `tools: []`."""
    for name in _ABOUT_TOOLS:
        request.pop(name, None)


class ModelCall:
    def __init__(self, model: str, provider: str) -> None:
        self.id = wire.new_id()
        self._model, self._provider = model, provider
        self.only_tools: set[str] | None = None
        """In a last call, the names of the tools that it is still offered."""
        self.request: Json = ()
        """All that is sent, for an estimate of its tokens."""
        self._opening = ""
        self._streamed: list[str] = []

    def permission(
        self,
        inside: scope.Scope,
        *,
        agent: str = "",
        owner: str | None = None,
        ceiling: int | None = None,
        echo: bool = False,
        aside: bool = False,
    ) -> "Future[p.ModelVerdict]":
        """The options are those of `AskModel`."""
        parent = inside.call.id if inside.call else None
        place = (agent, parent, owner, ceiling, echo, aside)
        return wire.ask(p.AskModel(self.id, inside.turn, self._model, self._provider, *place))

    def permission_aside(self) -> "Future[p.ModelVerdict]":
        """Ask for a call outside an agent's loop: the budgets hold, but it is no iteration."""
        return self.permission(scope.current() or scope.Scope(""), aside=True)

    @contextlib.contextmanager
    def under_way(self, request: Json) -> Iterator[None]:
        """Ends the call if the model fails, or is cancelled."""
        self.request = request
        try:
            yield
        except Exception as error:
            self._fail(error)
            raise
        except BaseException:
            self.end()
            raise

    def text(self, text: str, *, reasoning: bool = False) -> None:
        if not reasoning and len(self._opening) < _KEPT_OF_RUNAWAY:
            self._opening += text
        self._streamed.append(text)
        wire.tell(p.Text(self.id, text, reasoning))

    @property
    def is_cut(self) -> bool:
        """The supervisor has found that the reply repeats itself without end."""
        return self.id in wire.cut

    def cut_text(self) -> str:
        """What stands in the history for a reply that was cut."""
        return f"{self._opening[:_KEPT_OF_RUNAWAY]}… [cut off: it repeated itself]"

    def may_call(self, tool: str) -> bool:
        """Whether the reply may call this tool. A model may call one that it wasn't offered."""
        return self.only_tools is None or tool in self.only_tools

    def end(
        self,
        usage: p.Usage | None = None,
        reply: Json = None,
        stop: str = "",
        is_empty: bool = False,
    ) -> None:
        """Report the reply's end. A count that `usage` lacks is estimated."""
        if usage or not wire.stopped:
            counted = self._completed(usage or p.Usage(), reply)
            wire.tell(p.ModelDone(self.id, counted, stop=stop, is_empty=is_empty))

    def end_unpaid(self) -> None:
        wire.tell(p.ModelDone(self.id))

    def _fail(self, error: BaseException) -> None:
        mark_model_error(error)
        if not wire.stopped:
            usage = self._completed(p.Usage(), None) if self._streamed else p.Usage()
            wire.tell(p.ModelDone(self.id, usage, f"{type(error).__name__}: {error}"[:500]))

    def _completed(self, usage: p.Usage, reply: Json) -> p.Usage:
        input = usage.input or tokens_in(self.request)
        output = usage.output or tokens_in(reply or "".join(self._streamed))
        is_estimated = (input, output) != (usage.input, usage.output)
        return dataclasses.replace(usage, input=input, output=output, estimated=is_estimated)
