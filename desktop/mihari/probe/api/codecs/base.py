"""What the gate must know of one model API. A codec reads and writes; it decides nothing."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

from ...protocol import Json, Usage, to_json

EventKind = Literal["other", "call", "end"] | None
"""None for an event that is not of this API."""

MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError)
"""What a codec raises for JSON that is not of its API."""


@dataclass(eq=False)
class Offer:
    """A tool in a request."""

    name: str
    spec: Json
    description: str = ""
    schema: Json = None
    is_hosted: bool = False
    """The provider runs it."""


@dataclass(eq=False)
class ToolUse:
    """A call that a model asks the program to make."""

    id: str
    """Empty in an API whose results follow the order of the calls."""
    name: str
    args: Json
    """Text, if the model's JSON is malformed."""
    block: Json


@dataclass
class ToolResult:
    id: str
    text: str
    failed: bool = False


@dataclass
class HostedCall:
    """A call that the provider has run."""

    name: str
    args: Json
    result: str = ""
    failed: bool = False


@dataclass
class Reply:
    messages: list[Json]
    """As a later request would hold it."""
    usage: Usage
    stop: str = ""
    reasoning: str = ""
    hosted: list[HostedCall] = field(default_factory=list)
    id: str = ""


class Codec(ABC):
    """A history is a list of messages, each the model's or not. The latter are made of parts."""

    provider = ""
    history = "messages"
    """The field of a request that holds the conversation."""

    # Requests

    def messages_in(self, body: Json) -> list[Json]:
        return list(body.get(self.history) or [])

    @abstractmethod
    def offers_in(self, body: Json) -> list[Offer]: ...

    def with_offers(self, body: Json, offers: list[Offer]) -> Json:
        """The request with only these of its tools, and no choice of one that has gone."""
        changed = body | {"tools": [each.spec for each in offers]}
        if not offers or isinstance(body.get("tool_choice"), dict):
            changed.pop("tool_choice", None)
        return changed if offers else without(changed, "tools", "parallel_tool_calls")

    @abstractmethod
    def must_call(self, body: Json) -> bool:
        """Whether the request forces the model to call a tool."""

    @abstractmethod
    def forbidding_calls(self, body: Json) -> Json:
        """The request as a last call. Its tools stay where they can: a cache may hold them."""

    def follow_up(self, body: Json, reply: Reply, parts: list[Json]) -> Json:
        """The request that answers a reply with these parts."""
        if self.previous_id(body):
            return self.continuing(body, reply.id) | {self.history: self.messages_of(parts)}
        added = [*self.replayed(body, reply.messages), *self.messages_of(parts)]
        return body | {self.history: [*self.messages_in(body), *added]}

    def previous_id(self, body: Json) -> str:
        """The reply that a request continues, where the server keeps the conversation."""
        return ""

    def continuing(self, body: Json, id: str) -> Json:
        """The request with another `previous_id`."""
        return body

    def replayed(self, body: Json, messages: list[Json]) -> list[Json]:
        """A reply's messages as the provider takes them back in this request."""
        return messages

    # Messages

    def is_models(self, message: Json) -> bool:
        return bool(message.get("role") == "assistant")

    @abstractmethod
    def uses_in(self, message: Json) -> list[ToolUse]: ...

    def text_in(self, message: Json) -> str:
        return text_of(message.get("content"))

    def parts_of(self, message: Json) -> list[Json]:
        return [message]

    def messages_of(self, parts: list[Json]) -> list[Json]:
        return parts

    @abstractmethod
    def result_in(self, part: Json) -> ToolResult | None: ...

    @abstractmethod
    def refusal(self, use: ToolUse, text: str) -> Json:
        """The part that gives this text as a call's result."""

    def with_note(self, parts: list[Json], text: str) -> list[Json]:
        return [*parts, {"role": "user", "content": text}]

    # Replies

    @abstractmethod
    def reply_in(self, whole: Json) -> Reply: ...

    @abstractmethod
    def blocks_in(self, whole: Json) -> list[Json]:
        """The very list in a reply that holds its calls."""

    @abstractmethod
    def set_args(self, use: ToolUse, args: Json) -> None: ...

    # Streams

    @abstractmethod
    def kind_of(self, event: Json) -> EventKind: ...

    @abstractmethod
    def delta_in(self, event: Json) -> tuple[str, str]:
        """The text and the reasoning that an event adds."""

    @abstractmethod
    def assemble(self, events: list[Json]) -> Json:
        """The reply that these events add up to, as if it had not been streamed."""

    @abstractmethod
    def events_of(self, whole: Json, sent: list[Json]) -> list[Json]:
        """The events that end a stream with this reply, after those that were sent."""


class BlockCodec(Codec):
    """For an API in which a message is a list of blocks, and the roles must alternate."""

    blocks = "content"

    def text_block(self, text: str) -> Json:
        return {"text": text}

    def text_in(self, message: Json) -> str:
        return text_of(message.get(self.blocks))

    def parts_of(self, message: Json) -> list[Json]:
        content = message.get(self.blocks) or []
        return [self.text_block(content)] if isinstance(content, str) else list(content)

    def messages_of(self, parts: list[Json]) -> list[Json]:
        return [{"role": "user", self.blocks: parts}]

    def with_note(self, parts: list[Json], text: str) -> list[Json]:
        return [*parts, self.text_block(text)]


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def text_of(content: Json) -> str:
    """The text in a string or a list of blocks, but for a model's thoughts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = (each for each in content if isinstance(each, dict) and not each.get("thought"))
    return "".join(each["text"] for each in blocks if isinstance(each.get("text"), str))


def result_text(content: Json) -> str:
    return text_of(content) or (to_json(content) if content else "")


def parsed_args(text: Json) -> Json:
    """Arguments from their JSON. Malformed ones stay text."""
    try:
        return json.loads(text or "{}") if isinstance(text, str | None) else text
    except (ValueError, RecursionError):
        return text


def count(counts: Json, *path: str) -> int:
    """A number in nested fields, any of which a server may leave out."""
    for name in path:
        counts = counts.get(name) if isinstance(counts, dict) else None
    return int(counts or 0)
