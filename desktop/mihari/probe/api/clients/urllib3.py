"""urllib3, which boto3 and requests use."""

import io
import sys
from collections.abc import Iterator
from typing import Any

from ...kit.wrapping import Method
from .. import exchange
from ..upstream import ABOUT_THE_BYTES, Chunks, Upstream, begun, blocking, finish, headers_for

_POSITIONAL = ("method", "url", "body", "headers", "retries", "redirect", "assert_same_host")


class _Pool(Upstream):
    def __init__(self, urlopen: Method, pool: Any, options: dict[str, Any]) -> None:
        self._urlopen, self._pool = urlopen, pool
        self._options: dict[str, Any] = options | {"preload_content": False, "release_conn": False}
        self.response: Any = None

    async def _send(self, content: bytes | None) -> None:
        options = self._options
        if content is not None:
            headers = headers_for(options.get("headers") or self._pool.headers, content)
            options = options | {"body": content, "headers": headers, "chunked": False}
        response = self.response = self._urlopen(self._pool, **options)
        self.status, self.headers = response.status, response.headers
        # `stream` would wait for a whole buffer, where a reply comes in no chunks.
        self._pieces: Iterator[bytes] = (
            iter(lambda: response.read1(1 << 16, decode_content=True), b"")
            if hasattr(response, "read1")
            else response.stream(1024, decode_content=True)
        )

    async def read(self) -> bytes:
        return next(self._pieces, b"")

    async def close(self) -> None:
        if self.response is not None:
            self.response.close()
            self.response.release_conn()


class _Body(io.RawIOBase):
    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")
        self.pieces = blocking(chunks)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self.pieces, b""))
        piece, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        finish(self._chunks.aclose())
        super().close()


def send(original: Method, pool: Any, *args: Any, **given: Any) -> object:
    options = dict(zip(_POSITIONAL, args, strict=False)) | given
    path, body = options["url"], options.get("body")
    if isinstance(body, bytes | str):
        port = "" if pool.port in (None, 80, 443) else f":{pool.port}"
        url = f"{pool.scheme}://{pool.host}{port}{path}" if path.startswith("/") else path
        upstream = _Pool(original, pool, options)
        if chunks := exchange.through_gate(url, body, upstream):
            return _respond(upstream, _Body(finish(begun(chunks))), options)
    return original(pool, *args, **given)


def _respond(upstream: _Pool, body: _Body, options: dict[str, Any]) -> object:
    real = upstream.response
    headers = [(k, v) for k, v in real.headers.items() if k.lower() not in ABOUT_THE_BYTES]
    response = sys.modules["urllib3"].HTTPResponse(
        body,
        headers,
        real.status,
        reason=real.reason,
        preload_content=options.get("preload_content", True),
    )
    response.stream = lambda *_, **__: body.pieces  # Each as it comes.
    return response
