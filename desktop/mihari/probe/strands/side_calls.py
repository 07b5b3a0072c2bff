"""A model call outside an agent's loop, such as a summarizer's: no iteration, but it costs."""

from collections.abc import AsyncIterator
from typing import Any

from strands.models import Model

from ..imports import for_each_subclass, wrap
from ..turns import Turn, already_counted, is_counted
from ..wire import awaited, wire
from .billing import identify, usage_of


def attach() -> None:
    for_each_subclass(Model, _meter)


def _meter(kind: type) -> None:
    if "stream" in vars(kind):
        wrap(kind, "stream", _call)
    # Most of the SDK's own go past `stream`, to the provider's client.
    if "structured_output" in vars(kind) and kind.__module__.startswith("strands.models."):
        wrap(kind, "structured_output", _call)


def _call(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
    if is_counted() or wire.forked:
        return original(model, *args, **kwargs)
    return _metered(model, lambda: original(model, *args, **kwargs), Turn((args, kwargs)))


async def _metered(model: Any, begin: Any, turn: Turn) -> AsyncIterator[Any]:
    await awaited(turn.permission_aside(*identify(model)))
    wire.check()
    usage: dict[str, int] = {}
    reply: list[Any] = []
    with already_counted():
        events = aiter(begin())
    try:
        while True:
            with already_counted():  # Only for the step: the caller runs between them.
                event = await anext(events, None)
            if event is None:
                return
            chunk = event.get("event", event)
            usage = chunk.get("metadata", {}).get("usage", usage)
            reply += chunk.get("contentBlockDelta", {}).get("delta", {}).values()
            if "output" in event:  # The SDK drops the counts of a structured reply.
                reply = [str(event["output"])]
            yield event
    except ValueError:  # A reply that doesn't fit its schema was paid for too.
        reply = reply or [""]
        raise
    finally:
        if usage or reply:
            turn.end(usage_of(usage), reply)
        else:
            turn.end_unpaid()
        if hasattr(events, "aclose"):
            await events.aclose()
