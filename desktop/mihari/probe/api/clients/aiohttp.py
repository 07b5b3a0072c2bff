"""aiohttp, which Gemini's async client and aiobotocore use."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from ...kit import attaching
from ...kit.wrapping import Method
from .. import exchange
from ..upstream import Chunks, Upstream, begun, headers_for


class _Session(Upstream):
    is_async = True

    def __init__(self, request: Method, session: object, url: object, options: dict[str, Any]):
        self._request, self._session, self._url, self._options = request, session, url, options
        self.response: Any = None

    async def _send(self, content: bytes | None) -> None:
        options = self._options
        if content is not None:
            given = headers_for(dict(options.get("headers") or {}), content)
            headers = {"content-type": "application/json"} | given
            options = options | {"data": content, "json": None, "headers": headers}
        self.response = await self._request(self._session, "POST", self._url, **options)
        self.status, self.headers = self.response.status, self.response.headers
        self._content = self.response.content

    async def read(self) -> bytes:
        return bytes(await self._content.readany())

    async def close(self) -> None:
        if self.response is not None and not self._content.at_eof():
            self.response.close()


class _Content(asyncio.StreamReader):
    """Stands for a response's `content`. A task fills it, as aiohttp's own protocol would."""

    def __init__(self, chunks: Chunks) -> None:
        super().__init__(limit=1 << 30)
        self._filling = asyncio.ensure_future(self._fill(chunks))

    async def _fill(self, chunks: Chunks) -> None:
        try:
            async for chunk in chunks:
                self.feed_data(chunk)
            self.feed_eof()
        except BaseException as error:  # Whoever reads must meet it.
            super().set_exception(error)  # type: ignore[arg-type]

    def set_exception(self, error: BaseException, *_: object) -> None:
        """The response has been released."""
        self._filling.cancel()

    async def readany(self) -> bytes:
        return await self.read(1 << 20)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        while chunk := await self.read(size):
            yield chunk

    def iter_any(self) -> AsyncIterator[bytes]:
        return self.iter_chunked(1 << 20)

    async def iter_chunks(self) -> AsyncIterator[tuple[bytes, bool]]:
        async for chunk in self.iter_any():
            yield chunk, True


async def send(
    original: Method, session: Any, method: str, str_or_url: object, **options: Any
) -> Any:
    body: Any = options.get("data") if options.get("json") is None else json.dumps(options["json"])
    body = body.getvalue() if hasattr(body, "getvalue") else body
    upstream = _Session(original, session, str_or_url, options)
    with attaching.guarding("aiohttp"):
        address = str(session._build_url(str_or_url))
    if isinstance(body, bytes | str) and (chunks := exchange.through_gate(address, body, upstream)):
        content = _Content(await begun(chunks))
        upstream.response.content = content
        return upstream.response
    return await original(session, method, str_or_url, **options)
