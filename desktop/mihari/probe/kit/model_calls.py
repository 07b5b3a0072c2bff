"""A model call in any framework: asking whether it may be made, and reporting its reply."""

import contextlib
import contextvars
import dataclasses
import time
from collections.abc import Callable, Collection, Iterator, MutableMapping
from concurrent.futures import Future

from .. import protocol as p
from ..protocol import Json
from ..wire import wire
from . import requests, scope
from .estimates import tokens_in
from .reporting import mark_model_error

NO_ANSWER = "The model gave no answer in its last turn."

_KEPT_OF_RUNAWAY = 600
_ABOUT_TOOLS = ("tools", "tool_choice", "parallel_tool_calls", "tool_config")
_current: contextvars.ContextVar["ModelCall | None"] = contextvars.ContextVar("call", default=None)


@contextlib.contextmanager
def making(call: "ModelCall") -> Iterator[None]:
    """Count what a model does meanwhile as this call: its HTTP requests, and other models' work."""
    before = _current.get()
    _current.set(call)
    try:
        yield
    finally:
        _current.set(before)  # Not by token: a generator may end in another context.


def current() -> "ModelCall | None":
    call = _current.get()
    return None if call is None or call.is_over else call


def drop_tool_options(request: MutableMapping[str, Json]) -> None:
    """Remove a request's tools and their options. Some servers refuse `tools: []`."""
    for name in _ABOUT_TOOLS:
        request.pop(name, None)


class ModelCall:
    def __init__(self, model: str, provider: str, address: str = "") -> None:
        self.id = wire.new_id()
        self._target = p.ServedBy(model, provider, address)
        self.scope = scope.Scope("")
        self.asked: p.AskModel | None = None
        self.is_over = False
        self.gated_tools: Collection[str] = ()
        """Those whose calls the adapter will gate. The gate at the API decides the others."""
        self.likely_gated_tools: Collection[str] = ()
        self.passed_on_tools: set[str] = set()
        """Those of which the gate at the API has allowed a call."""
        self._served = p.Usage()
        self._is_counted_elsewhere = False
        self.only_tools: set[str] | None = None
        """In a last call, the names of the tools that it is still offered."""
        self.request: Json = ()
        """All that is sent, for an estimate of its tokens."""
        self.as_given: Callable[[], Json] | None = None
        """Gives the request as the model's class got it, to record if no HTTP request is seen."""
        self._sent_at = self._first_token = 0.0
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
        new_prompt: str | None = None,
        node: str = "",
    ) -> "Future[p.ModelVerdict]":
        """The options are those of `AskModel`."""
        parent = inside.call.id if inside.call else None
        place = (agent, parent, owner, ceiling, echo, aside)
        model, provider, address = self._target.model, self._target.provider, self._target.address
        self.scope = inside
        self.asked = p.AskModel(
            self.id, inside.turn, model, provider, *place, address, new_prompt, node
        )
        return wire.ask(self.asked)

    def permission_aside(self) -> "Future[p.ModelVerdict]":
        """Ask for a call outside an agent's loop: the budgets hold, but it is no iteration."""
        return self.permission(scope.current() or scope.Scope(""), aside=True)

    @contextlib.contextmanager
    def under_way(self, request: Json) -> Iterator[None]:
        """Ends the call if the model fails, or is cancelled."""
        self.request, self._sent_at = request, time.monotonic()
        try:
            yield
        except Exception as error:
            mark_model_error(error)
            self.fail(f"{type(error).__name__}: {error}")
            raise
        except BaseException:
            self.end()
            raise

    def record(self, url: str, body: Json, history: str) -> None:
        self.as_given, self._sent_at = None, time.monotonic()
        requests.record(self.id, url, body, history)

    def _record_as_given(self) -> None:
        as_given, self.as_given = self.as_given, None
        if as_given and not self._is_counted_elsewhere:
            requests.record(self.id, "", as_given(), "messages")

    def note_first_token(self, at: float | None) -> None:
        """As the gate at the API saw it. None if the reply came whole."""
        self._first_token = at - self._sent_at if at else 0.0

    def text(self, text: str, *, reasoning: bool = False) -> None:
        if self.as_given:
            self.note_first_token(time.monotonic())
            self._record_as_given()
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

    def add_served(self, usage: p.Usage, model: str, provider: str, address: str) -> None:
        """Take the provider's own counts, which outrank the framework's."""
        self._target = p.ServedBy(model or self._target.model, provider, address)
        for name in ("input", "output", "cache_read", "cache_write", "reasoning"):
            setattr(self._served, name, getattr(self._served, name) + getattr(usage, name))

    def give_way(self) -> None:
        """Cost nothing, since the gate at the API counts its request as a call of its own."""
        self._is_counted_elsewhere = True

    def end(
        self,
        usage: p.Usage | None = None,
        reply: Json = None,
        stop: str = "",
        is_empty: bool = False,
    ) -> None:
        """Report the reply's end. A count that nobody has given is estimated."""
        usage = self._served if self._served != p.Usage() else usage
        if usage or not wire.stopped:
            self._report(self._completed(usage or p.Usage(), reply), None, stop, is_empty)

    def end_unpaid(self) -> None:
        self._report(self._served)

    def fail(self, error: str) -> None:
        if not wire.stopped:
            usage = self._completed(self._served, None) if self._streamed else self._served
            self._report(usage, error[:500])

    def _report(
        self, usage: p.Usage, error: str | None = None, stop: str = "", is_empty: bool = False
    ) -> None:
        self.is_over = True
        usage = p.Usage() if self._is_counted_elsewhere else usage
        served_by = self._target if self._target.address else None
        self._record_as_given()
        wire.tell(p.ModelDone(self.id, usage, error, stop, is_empty, served_by, self._first_token))

    def _completed(self, usage: p.Usage, reply: Json) -> p.Usage:
        input = usage.input or tokens_in(self.request)
        output = usage.output or tokens_in(reply or "".join(self._streamed))
        is_estimated = (input, output) != (usage.input, usage.output)
        return dataclasses.replace(usage, input=input, output=output, estimated=is_estimated)
