"""The ways into a chat model. Each puts the request through an `Exchange`."""

import contextlib
import copy
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from ..kit.model_calls import current, making
from ..kit.wrapping import Method
from ..wire import awaited
from . import runs
from .exchanges import Exchange, Iteration


def _exchange(model: BaseChatModel, input: Any, options: dict[str, object]) -> Exchange | None:
    if current():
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
    original: Method,
    model: BaseChatModel,
    input: object,
    stop: object = None,
    run_manager: object = None,
    **options: object,
) -> object:
    if not (exchange := _exchange(model, input, options)):
        return original(model, input, stop, run_manager, **options)
    exchange.prepare(exchange.permission().result())
    if exchange.reply is None:
        manager = _listening(run_manager, exchange)
        with exchange.under_way(), making(exchange.call):
            result = original(exchange.model, exchange.messages, stop, manager, **options)
            exchange.finish(result.generations[0].message)
            return result
    return _result(exchange)


async def agenerate(
    original: Method,
    model: BaseChatModel,
    input: object,
    stop: object = None,
    run_manager: object = None,
    **options: object,
) -> object:
    if not (exchange := _exchange(model, input, options)):
        return await original(model, input, stop, run_manager, **options)
    exchange.prepare(await awaited(exchange.permission()))
    if exchange.reply is None:
        manager = _listening(run_manager, exchange)
        with exchange.under_way(), making(exchange.call):
            result = await original(exchange.model, exchange.messages, stop, manager, **options)
            exchange.finish(result.generations[0].message)
            return result
    return _result(exchange)


def _as_chunk(reply: BaseMessage) -> AIMessageChunk:
    fields = ("content", "tool_calls", "response_metadata", "usage_metadata")
    return AIMessageChunk(**{name: getattr(reply, name) for name in fields})


class _StreamCopy:
    """Passes a stream on. A last reply is held back until its calls have been taken out."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._chunks: list[Any] = []
        self._is_whole = False

    def passed_on(self, chunk: BaseMessage) -> list[BaseMessage]:
        self._exchange.add_part(chunk)
        if not self._chunks:
            self._exchange.mark(chunk)
        self._chunks.append(chunk)
        return [] if self._exchange.is_last else [chunk]

    def finish(self) -> None:
        first, *rest = self._chunks
        self._exchange.finish(first + rest if rest else first)
        self._is_whole = not self._exchange.is_last

    def remainder(self) -> list[BaseMessage]:
        return [] if self._is_whole else [_as_chunk(self._exchange.reply)]


def stream(
    original: Method, model: BaseChatModel, input: object, config: object = None, **options: object
) -> Iterator[BaseMessage]:
    if not (exchange := _exchange(model, input, options)):
        yield from original(model, input, config, **options)
        return
    exchange.prepare(exchange.permission().result())
    copied = _StreamCopy(exchange)
    if exchange.reply is None:
        chunks = original(exchange.model, exchange.messages, config, **options)
        with exchange.under_way(), contextlib.closing(chunks):
            while True:
                with making(exchange.call):
                    chunk = next(chunks, None)
                if chunk is None:
                    break
                yield from copied.passed_on(chunk)
            copied.finish()
    yield from copied.remainder()


async def astream(
    original: Method, model: BaseChatModel, input: object, config: object = None, **options: object
) -> AsyncIterator[BaseMessage]:
    if not (exchange := _exchange(model, input, options)):
        async for chunk in original(model, input, config, **options):
            yield chunk
        return
    exchange.prepare(await awaited(exchange.permission()))
    copied = _StreamCopy(exchange)
    if exchange.reply is None:
        chunks = original(exchange.model, exchange.messages, config, **options)
        with exchange.under_way():
            async with contextlib.aclosing(chunks):
                while True:
                    with making(exchange.call):
                        chunk = await anext(chunks, None)
                    if chunk is None:
                        break
                    for each in copied.passed_on(chunk):
                        yield each
            copied.finish()
    for each in copied.remainder():
        yield each


class _Source(BaseChatModel):
    """Gives another model's plain stream, from which LangChain then makes its events."""

    inner: Any

    @property
    def _llm_type(self) -> str:
        return "mihari"

    def _generate(self, *args: object, **options: object) -> ChatResult:
        raise NotImplementedError

    # The caller's callbacks hear of it through the events.
    def _stream(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        for chunk in self.inner.stream(messages, {"callbacks": []}, stop=stop, **options):
            yield _generation(chunk)

    async def _astream(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        async for chunk in self.inner.astream(messages, {"callbacks": []}, stop=stop, **options):
            yield _generation(chunk)


def _generation(part: BaseMessage) -> ChatGenerationChunk:
    """A part of a stream as a chunk. A model with streaming turned off gives a whole message."""
    return ChatGenerationChunk(
        message=part if isinstance(part, AIMessageChunk) else _as_chunk(part)
    )


def events(original: Method, model: BaseChatModel, *args: object, **options: object) -> object:
    """Wraps `stream_events(version="v3")`, which would go past the other ways in."""
    source = model if current() else _Source(inner=model)
    return original(source, *args, **options)
