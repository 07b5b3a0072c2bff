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
    request = (args, kwargs) if original.__name__ == "structured_output" else None
    return _metered(model, lambda: original(model, *args, **kwargs), request)


async def _metered(model: Any, begin: Any, request: Any) -> AsyncIterator[Any]:
    """`request` is given where the counts may have to be estimated from it."""
    turn = Turn()
    await awaited(turn.permission_aside(*identify(model)))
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
            usage = event.get("event", event).get("metadata", {}).get("usage", usage)
            if "output" in event:
                usage = usage or _estimate(request, event["output"])
            yield event
    except ValueError:  # A reply that doesn't fit its schema was paid for too.
        usage = usage or _estimate(request, "")
        raise
    finally:
        turn.end(**usage_of(usage))
        if hasattr(events, "aclose"):
            await events.aclose()


def _estimate(request: Any, output: Any) -> dict[str, int]:
    """The SDK drops the counts of a structured reply."""
    return {"inputTokens": _tokens_in(request), "outputTokens": _tokens_in(str(output))}


def _tokens_in(value: Any) -> int:
    """Of its text alone: a picture's bytes say little of its price."""
    if hasattr(value, "model_json_schema"):
        value = str(value.model_json_schema())
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(_tokens_in, value))
    return (len(value.encode(errors="replace")) + 3) // 4 if isinstance(value, str) else 0
