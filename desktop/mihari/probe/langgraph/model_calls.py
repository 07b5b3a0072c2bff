"""The four ways into a chat model."""

import contextlib
import copy
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatResult

from ..turns import already_counted, is_counted
from ..wire import awaited, wire
from . import runs
from .exchange import Exchange
from .iteration import Iteration


def is_to_count() -> bool:
    return not (is_counted() or (wire.forked and runs.current() is None))


def _exchange(model: Any, input: Any, options: dict[str, Any]) -> Exchange | None:
    if not is_to_count():
        return None
    run, messages = runs.current(), model._convert_input(input).to_messages()
    return Iteration(run, model, messages, options) if run else Exchange(model, messages, options)


def _listening(manager: Any, exchange: Exchange) -> Any:
    if manager is not None:
        manager = copy.copy(manager)
        manager.handlers = [*manager.handlers, exchange]
    return manager


def _result(exchange: Exchange) -> ChatResult:
    return ChatResult(generations=[ChatGeneration(message=exchange.reply)])


def generate(
    original: Any, model: Any, input: Any, stop: Any = None, run_manager: Any = None, **options: Any
) -> Any:
    if not (exchange := _exchange(model, input, options)):
        return original(model, input, stop, run_manager, **options)
    exchange.prepare(exchange.permission().result())
    if exchange.reply is None:
        manager = _listening(run_manager, exchange)
        with exchange.under_way(), already_counted():
            result = original(exchange.model, exchange.messages, stop, manager, **options)
            exchange.finish(result.generations[0].message)
            return result
    return _result(exchange)


async def agenerate(
    original: Any, model: Any, input: Any, stop: Any = None, run_manager: Any = None, **options: Any
) -> Any:
    if not (exchange := _exchange(model, input, options)):
        return await original(model, input, stop, run_manager, **options)
    exchange.prepare(await awaited(exchange.permission()))
    if exchange.reply is None:
        manager = _listening(run_manager, exchange)
        with exchange.under_way(), already_counted():
            result = await original(exchange.model, exchange.messages, stop, manager, **options)
            exchange.finish(result.generations[0].message)
            return result
    return _result(exchange)


def as_chunk(reply: Any) -> AIMessageChunk:
    fields = ("content", "tool_calls", "response_metadata", "usage_metadata")
    return AIMessageChunk(**{name: getattr(reply, name) for name in fields})


class _Relay:
    """Passes a stream on. A last reply is held back until its calls have been taken out."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._chunks: list[Any] = []
        self._is_whole = False

    def passed_on(self, chunk: Any) -> list[Any]:
        self._exchange.hear(chunk)
        if not self._chunks:
            self._exchange.mark(chunk)
        self._chunks.append(chunk)
        return [] if self._exchange.is_last else [chunk]

    def finish(self) -> None:
        first, *rest = self._chunks
        self._exchange.finish(first + rest if rest else first)
        self._is_whole = not self._exchange.is_last

    def remainder(self) -> list[Any]:
        return [] if self._is_whole else [as_chunk(self._exchange.reply)]


def stream(
    original: Any, model: Any, input: Any, config: Any = None, **options: Any
) -> Iterator[Any]:
    if not (exchange := _exchange(model, input, options)):
        yield from original(model, input, config, **options)
        return
    exchange.prepare(exchange.permission().result())
    relay = _Relay(exchange)
    if exchange.reply is None:
        chunks = original(exchange.model, exchange.messages, config, **options)
        with exchange.under_way(), contextlib.closing(chunks):
            while True:
                with already_counted():
                    chunk = next(chunks, None)
                if chunk is None:
                    break
                yield from relay.passed_on(chunk)
            relay.finish()
    yield from relay.remainder()


async def astream(
    original: Any, model: Any, input: Any, config: Any = None, **options: Any
) -> AsyncIterator[Any]:
    if not (exchange := _exchange(model, input, options)):
        async for chunk in original(model, input, config, **options):
            yield chunk
        return
    exchange.prepare(await awaited(exchange.permission()))
    relay = _Relay(exchange)
    if exchange.reply is None:
        chunks = original(exchange.model, exchange.messages, config, **options)
        with exchange.under_way():
            async with contextlib.aclosing(chunks):
                while True:
                    with already_counted():
                        chunk = await anext(chunks, None)
                    if chunk is None:
                        break
                    for each in relay.passed_on(chunk):
                        yield each
            relay.finish()
    for each in relay.remainder():
        yield each
