"""A model's `stream_events(version="v3")`, which goes past the four ways in `model_calls`.

Its events are made from the model's plain stream instead, which is one of those.
"""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from . import model_calls


class _Source(BaseChatModel):
    inner: Any

    @property
    def _llm_type(self) -> str:
        return "mihari"

    def _generate(self, *args: Any, **options: Any) -> Any:
        raise NotImplementedError

    # The caller's callbacks hear of it through the events.
    def _stream(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[Any]:
        for chunk in self.inner.stream(messages, {"callbacks": []}, stop=stop, **options):
            yield _generation(chunk)

    async def _astream(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[Any]:
        async for chunk in self.inner.astream(messages, {"callbacks": []}, stop=stop, **options):
            yield _generation(chunk)


def _generation(part: Any) -> ChatGenerationChunk:
    """A model whose streaming is turned off gives one whole message."""
    is_chunk = isinstance(part, AIMessageChunk)
    return ChatGenerationChunk(message=part if is_chunk else model_calls.as_chunk(part))


def events(original: Any, model: Any, *args: Any, **options: Any) -> Any:
    source = _Source(inner=model) if model_calls.is_to_count() else model
    return original(source, *args, **options)
