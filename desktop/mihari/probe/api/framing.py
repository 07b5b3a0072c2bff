"""Cutting a streamed reply into its events, and making bytes of events again."""

import base64
import json
import re
import struct
import zlib
from abc import ABC, abstractmethod
from typing import NamedTuple

from ..protocol import Json, to_json

DONE = "[DONE]"


class Frame(NamedTuple):
    raw: bytes
    event: Json
    """None for a comment; text for `DONE`, and for what is not JSON."""


class Framing(ABC):
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that are whole by now. Empty `data` ends the stream, and its last frame."""
        searched = max(0, len(self._buffer) - 3)
        self._buffer += data
        frames = []
        while size := self._size_of_next(searched) if data else len(self._buffer):
            raw, searched = bytes(self._buffer[:size]), 0
            del self._buffer[:size]
            frames.append(Frame(raw, self._event_in(raw)))
        return frames

    @abstractmethod
    def _size_of_next(self, searched: int) -> int:
        """0 if it is not whole yet. No frame ends in the first `searched` bytes."""

    @abstractmethod
    def _event_in(self, raw: bytes) -> Json: ...

    @abstractmethod
    def encode(self, event: Json) -> bytes: ...


class Lines(Framing):
    def _size_of_next(self, searched: int) -> int:
        return self._buffer.find(b"\n", searched) + 1

    def _event_in(self, raw: bytes) -> Json:
        return _parsed(raw)

    def encode(self, event: Json) -> bytes:
        return _encoded(event) + b"\n"


class ServerSentEvents(Framing):
    _END = re.compile(rb"\n\r?\n|\r\r")

    def _size_of_next(self, searched: int) -> int:
        end = self._END.search(self._buffer, searched)
        return end.end() if end else 0

    def _event_in(self, raw: bytes) -> Json:
        lines = raw.removeprefix(b"\xef\xbb\xbf").splitlines()
        fields = (
            line for line in lines if not line.startswith((b":", b"event:", b"id:", b"retry:"))
        )
        return _parsed(b"\n".join(line.removeprefix(b"data:") for line in fields))

    def encode(self, event: Json) -> bytes:
        name = f"event: {event['type']}\n".encode() if "type" in event else b""
        return name + b"data: " + _encoded(event) + b"\n\n"


class AwsEvents(Framing):
    """An event is `{its name: its fields}`, but InvokeModel's `chunk` stands for what it holds."""

    _NAME = re.compile(rb":(?:event|exception)-type\x07\x00(.)", re.DOTALL)

    def __init__(self) -> None:
        super().__init__()
        self._has_chunks = False

    def _size_of_next(self, searched: int) -> int:
        size = max(int.from_bytes(self._buffer[:4], "big"), 16)
        return size if len(self._buffer) >= size else 0

    def _event_in(self, raw: bytes) -> Json:
        start = 12 + int.from_bytes(raw[4:8], "big")
        found, fields = self._NAME.search(raw, 12, start), _parsed(raw[start:-4])
        if not (found and isinstance(fields, dict)):
            return "?"
        name = raw[found.end() : found.end() + ord(found[1])].decode()
        if name != "chunk":
            return {name: fields}
        self._has_chunks = True
        return _parsed(base64.b64decode(fields["bytes"]))

    def encode(self, event: Json) -> bytes:
        if self._has_chunks:
            event = {"chunk": {"bytes": base64.b64encode(_encoded(event)).decode()}}
        [(name, fields)] = event.items()
        headers = {
            ":event-type": name,
            ":content-type": "application/json",
            ":message-type": "event",
        }
        head = b"".join(
            bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for key, value in headers.items()
        )
        body = _encoded(fields)
        prelude = _with_checksum(struct.pack(">II", 16 + len(head) + len(body), len(head)))
        return _with_checksum(prelude + head + body)


def framing_of(content_type: str, is_asked_to_stream: bool) -> Framing | None:
    """None for a reply that comes whole."""
    if "amazon.eventstream" in content_type:
        return AwsEvents()
    if "ndjson" in content_type:
        return Lines()
    is_stream = "event-stream" in content_type or (
        is_asked_to_stream and "json" not in content_type
    )
    return ServerSentEvents() if is_stream else None


def _parsed(data: bytes) -> Json:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return data.strip().decode(errors="replace") or None


def _encoded(event: Json) -> bytes:
    return to_json(event).encode(errors="replace")


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
