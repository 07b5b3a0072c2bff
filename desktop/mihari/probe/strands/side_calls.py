"""A model call outside an agent's loop, such as a summarizer's: no iteration, but it costs."""

import contextlib
import contextvars
from collections.abc import AsyncIterator, Iterator
from typing import Any

from strands.models import Model

from .. import scope
from ..imports import wrap
from ..turns import Turn
from ..wire import awaited, wire
from .billing import identify, usage_of

_counted = contextvars.ContextVar("mihari_counted", default=False)


def attach() -> None:
    """To every kind of model, whenever its class is made."""
    Model.__init_subclass__ = classmethod(_on_subclass)  # type: ignore[assignment,method-assign]
    pending = Model.__subclasses__()
    while pending:
        _meter(kind := pending.pop())
        pending += kind.__subclasses__()


def _on_subclass(kind: type[Model], /, **options: Any) -> None:
    super(Model, kind).__init_subclass__(**options)
    _meter(kind)


def _meter(kind: type) -> None:
    if "stream" in vars(kind):
        wrap(kind, "stream", _stream)


@contextlib.contextmanager
def already_counted() -> Iterator[None]:
    """One model may stream through another, or through its base class."""
    before = _counted.get()
    _counted.set(True)
    try:
        yield
    finally:
        _counted.set(before)  # Not by token: a generator may end in another context.


def _stream(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
    if _counted.get() or wire.forked:
        return original(model, *args, **kwargs)
    return _metered(model, lambda: original(model, *args, **kwargs))


async def _metered(model: Any, begin: Any) -> AsyncIterator[Any]:
    turn, (name, provider) = Turn(), identify(model)
    inside = scope.current() or scope.Scope("")
    await awaited(turn.permission(inside, provider=provider, owner=None, aside=True, model=name))
    wire.check()
    usage: dict[str, int] = {}
    with already_counted():
        events = aiter(begin())
    try:
        while True:
            with already_counted():  # Only for the step: the caller runs between them.
                event = await anext(events, None)
            if event is None:
                return
            usage = event.get("metadata", {}).get("usage", usage)
            yield event
    finally:
        turn.end(**usage_of(usage))
        if hasattr(events, "aclose"):
            await events.aclose()
