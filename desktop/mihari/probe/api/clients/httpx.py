"""httpx and its fork httpx2, which most providers' clients and LiteLLM use."""

import functools
import sys
import time
from collections.abc import AsyncIterator, Iterator
from datetime import timedelta
from typing import Any

from ...kit.wrapping import Method
from .. import exchange
from ..upstream import ABOUT_THE_BYTES, Chunks, Upstream, begun, blocking, finish, headers_for


class _Sync(Upstream):
    def __init__(self, send: Method, client: object, request: Any) -> None:
        self._original, self._client, self._request = send, client, request
        self._began = time.monotonic()
        self._response: Any = None

    def _with(self, content: bytes | None) -> Any:
        old = self._request
        if content is None:
            return old
        headers = headers_for(old.headers, content)
        return type(old)(
            "POST", old.url, headers=headers, content=content, extensions=old.extensions
        )

    def _take(self, response: Any, pieces: Any) -> None:
        self._response, self._pieces = response, pieces
        self.status, self.headers = response.status_code, response.headers

    async def _send(self, content: bytes | None) -> None:
        response = self._original(self._client, self._with(content))
        self._take(response, response.iter_bytes())

    async def read(self) -> bytes:
        return next(filter(None, self._pieces), b"")

    async def close(self) -> None:
        if self._response is not None:
            self._response.close()

    def response_with(self, chunks: Chunks) -> object:
        real = self._response
        headers = [(k, v) for k, v in real.headers.multi_items() if k not in ABOUT_THE_BYTES]
        response = type(real)(
            self.status,
            headers=headers,
            stream=_body_class(self._original.__module__)(chunks),
            request=self._request,
            extensions=real.extensions,
            default_encoding=real.default_encoding,
        )
        response.elapsed = timedelta(seconds=time.monotonic() - self._began)
        return response


class _Async(_Sync):
    is_async = True

    async def _send(self, content: bytes | None) -> None:
        response = await self._original(self._client, self._with(content))
        self._take(response, response.aiter_bytes())

    async def read(self) -> bytes:
        async for piece in self._pieces:
            if piece:
                return bytes(piece)
        return b""

    async def close(self) -> None:
        if self._response is not None:
            await self._pieces.aclose()
            await self._response.aclose()


class _Body:
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        return blocking(self._chunks)

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks

    def close(self) -> None:
        finish(self._chunks.aclose())

    async def aclose(self) -> None:
        await self._chunks.aclose()


def send(original: Method, client: object, request: Any) -> object:
    upstream = _Sync(original, client, request)
    if chunks := exchange.through_gate(str(request.url), request.read(), upstream):
        return upstream.response_with(finish(begun(chunks)))
    return original(client, request)


async def send_async(original: Method, client: object, request: Any) -> object:
    upstream = _Async(original, client, request)
    if chunks := exchange.through_gate(str(request.url), await request.aread(), upstream):
        return upstream.response_with(await begun(chunks))
    return await original(client, request)


@functools.cache
def _body_class(sending_module: str) -> type:
    """A library takes only streams of its own classes."""
    httpx = sys.modules[sending_module.partition(".")[0]]
    return type("Body", (_Body, httpx.SyncByteStream, httpx.AsyncByteStream), {})
