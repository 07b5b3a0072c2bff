"""A model call in any framework: asking whether it may be made, and reporting its stream."""

import contextlib
import contextvars
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from .estimates import tokens_in
from .report import mark_model_error
from .scope import Scope, current
from .wire import Message, wire

_KEPT_OF_RUNAWAY = 600
NO_ANSWER = "The model gave no answer in its last turn."
LOST = "The outcome of this call is unknown: it was cut off, and may or may not have taken effect."
BREAK = "[The run ended here, before I had answered.]"

_counted = contextvars.ContextVar("mihari_counted", default=False)


@contextlib.contextmanager
def already_counted() -> Iterator[None]:
    """One model may hand its request on to another, or to its base class."""
    before = _counted.get()
    _counted.set(True)
    try:
        yield
    finally:
        _counted.set(before)  # Not by token: a generator may end in another context.


def is_counted() -> bool:
    return _counted.get()


class Turn:
    def __init__(self, request: Any = ()) -> None:
        """`request` is all that is sent, for an estimate of its tokens."""
        self.id = wire.new_id()
        self.request = request
        self._opening = ""
        self._streamed: list[str] = []

    def permission(
        self, scope: Scope, *, provider: str, owner: str | None, aside: bool = False, **start: Any
    ) -> "Future[Message]":
        """With `go`, the reply has `notes` to add, `last`, and a tool to `keep`; else `text`."""
        parent = scope.call and scope.call.id
        start |= {"id": self.id, "task": scope.task, "parent": parent, "owner": owner}
        parkable = owner is not None
        return wire.ask("model", start=start, provider=provider, aside=aside, parkable=parkable)

    def permission_aside(self, model: str, provider: str) -> "Future[Message]":
        """Outside an agent's loop: the budgets hold, but it is no iteration."""
        inside = current() or Scope("")
        return self.permission(inside, provider=provider, owner=None, aside=True, model=model)

    def text(self, text: str, *, reasoning: bool = False) -> None:
        if not reasoning and len(self._opening) < _KEPT_OF_RUNAWAY:
            self._opening += text
        self._streamed.append(text)
        wire.tell("text", model=self.id, text=text, reasoning=reasoning)

    @property
    def is_cut(self) -> bool:
        return self.id in wire.cut

    def cut_text(self) -> str:
        """What stands in the history for a reply that repeated itself without end."""
        return f"{self._opening[:_KEPT_OF_RUNAWAY]}… [cut off: it repeated itself]"

    def end(
        self,
        usage: Message | None = None,
        reply: Any = None,
        stop: str = "",
        is_empty: bool = False,
    ) -> None:
        """A count that `usage` lacks is estimated. `stop` is the provider's reason for ending."""
        if usage or not wire.stopped:
            counted = self._completed(usage or {}, reply)
            wire.tell("model_done", id=self.id, usage=counted, stop=stop, is_empty=is_empty)

    def end_unpaid(self) -> None:
        wire.tell("model_done", id=self.id)

    def fail(self, error: BaseException) -> None:
        mark_model_error(error)
        if not wire.stopped:
            usage = self._completed({}, None) if self._streamed else {}
            cause = f"{type(error).__name__}: {error}"[:500]
            wire.tell("model_done", id=self.id, usage=usage, error=cause)

    def _completed(self, usage: Message, reply: Any) -> Message:
        sources = {"input": self.request, "output": reply or "".join(self._streamed)}
        guesses = {name: tokens_in(each) for name, each in sources.items() if not usage.get(name)}
        return usage | guesses | {"estimated": any(guesses.values())}
