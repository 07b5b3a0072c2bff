"""Strands' messages, as far as a timeline needs them."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from mihari.history.strands_files.layout import Conversation
from mihari.words import Words, say

_LARGEST_FILE = 200_000_000


class ToolUse(Struct, rename="camel"):
    tool_use_id: str
    name: str
    input: Any = None


class Encoded(Struct):
    data: bytes


class Source(Struct):
    content: Encoded | None = msgspec.field(default=None, name="bytes")


class Image(Struct):
    format: str
    source: Source


class ToolResult(Struct, rename="camel"):
    tool_use_id: str
    content: list[dict[str, Any]]
    status: str = "success"


class Thought(Struct):
    text: str = ""


class Reasoning(Struct, rename="camel"):
    reasoning_text: Thought | None = None


class Block(Struct, rename="camel"):
    text: str | None = None
    tool_use: ToolUse | None = None
    tool_result: ToolResult | None = None
    reasoning_content: Reasoning | None = None


class Usage(Struct, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0


class Metadata(Struct):
    usage: Usage = msgspec.field(default_factory=Usage)


class Message(Struct):
    role: Literal["user", "assistant"]
    content: list[Block]
    metadata: Metadata = msgspec.field(default_factory=Metadata)


class _Logged(Struct):
    message: Message
    created_at: datetime
    redact_message: Message | None = None


class _State(Struct):
    messages: list[Message]


class _Snapshot(Struct):
    schema_version: Literal["1.0"]
    created_at: datetime
    data: _State


def read(conversation: Conversation) -> Iterator[tuple[float, Message] | Words]:
    """Each message with its time, or why a file could not be read."""
    for file in conversation.files:
        try:
            if conversation.is_snapshot:
                snapshot = msgspec.convert(_load(file), _Snapshot, strict=False)
                for message in snapshot.data.messages:
                    yield snapshot.created_at.timestamp(), message
            else:
                logged = msgspec.convert(_load(file), _Logged, strict=False)
                yield logged.created_at.timestamp(), logged.redact_message or logged.message
        except (OSError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            yield say("{file} can't be read, and was skipped: {cause}", file=file.name, cause=cause)


def _load(file: Path) -> Any:
    if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
        raise ValueError(say("It is not a file of at most 200 MB."))
    # Python's own parser: it wrote these, with NaN. Half of a surrogate pair can't be journalled.
    value = json.loads(file.read_bytes())
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
