"""What the gate needs of an HTTP client, sync or async.

The gate is written once, as coroutines. Over a sync client they block where they would wait, so
`finish` can run them with no event loop.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Iterator, Mapping
from concurrent.futures import Future
from typing import TypeVar

from ..wire import awaited
from . import signing
from .hooks import is_sending

T = TypeVar("T")

Chunks = AsyncGenerator[bytes, None]
"""A reply's body, decoded, as the program gets it."""

ABOUT_THE_BYTES = ("content-encoding", "content-length", "transfer-encoding")


class Upstream(ABC):
    """The way to the provider, for one request of the program's."""

    is_async = False
    status: int
    headers: Mapping[str, str]
    """Of the latest reply."""

    async def send(self, content: bytes | None) -> None:
        """Send the program's request, or with `content` the same with another body."""
        before = is_sending.set(True)
        try:
            await self._send(content)
        finally:
            is_sending.reset(before)

    @abstractmethod
    async def _send(self, content: bytes | None) -> None: ...

    @abstractmethod
    async def read(self) -> bytes:
        """The next piece of the latest reply; empty at its end."""

    @abstractmethod
    async def close(self) -> None: ...

    async def wait(self, reply: "Future[T]") -> T:
        return await awaited(reply) if self.is_async else reply.result()


def headers_for(headers: Mapping[str, str | bytes], content: bytes) -> dict[str, str]:
    """A request's headers, for another body."""
    texts = {k.lower(): v.decode() if isinstance(v, bytes) else v for k, v in headers.items()}
    kept = {name: value for name, value in texts.items() if name not in ABOUT_THE_BYTES}
    return signing.signed_again(kept, content) | {"content-length": str(len(content))}


def finish(work: Awaitable[T]) -> T:
    """Run a coroutine that never has to wait."""
    try:
        next(work.__await__())
    except StopIteration as finished:
        result: T = finished.value
        return result
    raise AssertionError("A sync client waited.")


async def begun(chunks: Chunks) -> Chunks:
    """Wait for the first piece, by when the reply's status is known. Gives all the pieces."""
    first = await anext(chunks, b"")

    async def all_pieces() -> Chunks:
        try:
            yield first
            async for chunk in chunks:
                yield chunk
        finally:
            await chunks.aclose()

    return all_pieces()


def blocking(chunks: Chunks) -> Iterator[bytes]:
    while (chunk := finish(anext(chunks, None))) is not None:
        if chunk:
            yield chunk
