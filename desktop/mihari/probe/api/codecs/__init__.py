"""Telling a request to a model from other HTTP traffic, by its path and the shape of its body."""

import json
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from ...protocol import Json
from .. import paths
from .anthropic import Anthropic
from .base import MISSHAPEN, Codec, Offer
from .chat import Chat
from .converse import Converse
from .gemini import Gemini
from .ollama import Ollama
from .responses import Responses

_APIS: list[tuple[str, Codec | None, tuple[str, ...]]] = [
    (paths.CHAT, Chat(), ("messages",)),
    (paths.RESPONSES, Responses(), ("input", "prompt", "previous_response_id")),
    (paths.MESSAGES, Anthropic(), ("max_tokens",)),
    (paths.RAW_PREDICT, Anthropic(), ("anthropic_version",)),
    (paths.CONVERSE, Converse(), ()),
    (paths.INVOKE, Anthropic(), ("anthropic_version",)),
    (paths.INVOKE, None, ()),
    (paths.GEMINI, Gemini(), ("contents",)),
    (paths.OLLAMA, Ollama(), ("model",)),
]
"""A path's end, its codec, and fields of which one is due."""

_PATHS = [(re.compile(rf"{path}/?$"), codec, fields) for path, codec, fields in _APIS]


@dataclass
class ModelRequest:
    url: str
    """With no user or query, which may hold a key."""
    model: str
    provider: str
    body: Json
    codec: Codec | None
    """None if only the cost of its reply can be told."""
    offers: list[Offer]


def model_request(url: str, content: bytes | str) -> ModelRequest | None:
    """None for other traffic."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        return None
    parts = urlsplit(url)
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    for path, codec, fields in _PATHS if isinstance(body, dict) else ():
        if (found := path.search(parts.path)) and (
            not fields or not body.keys().isdisjoint(fields)
        ):
            model = unquote(found[1]) if path.groups else str(body.get("model") or "")
            provider = "bedrock" if "/model/" in found[0] or not codec else codec.provider
            return ModelRequest(address, model, provider, body, *_read(codec, body))
    return None


def _read(codec: Codec | None, body: Json) -> tuple[Codec | None, list[Offer]]:
    """The codec, if the request is as it expects, and the request's tools."""
    try:
        if codec and all(isinstance(each, dict) for each in codec.messages_in(body)):
            return codec, codec.offers_in(body)
    except MISSHAPEN:
        pass
    return None, [Offer("?", None)] if body.get("tools") or body.get("toolConfig") else []


def asks_for_json(body: Json) -> bool:
    """Whether a request of any API sets a format for its reply's text."""
    nested = (
        body.get(name) for name in ("text", "output_config", "outputConfig", "generationConfig")
    )
    places = [body, *(each for each in nested if isinstance(each, dict))]
    names = ("response_format", "format", "output_format", "textFormat", "responseMimeType")
    formats = (place.get(name) for place in places for name in names)
    return any(each not in (None, "", "text/plain", {"type": "text"}) for each in formats)
