"""LangGraph's values as JSON for the journal, through its own serializer and never pickle."""

import base64
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

_serializer = JsonPlusSerializer()


def pack(value: Any) -> str:
    """Raises TypeError for a value that it can't store."""
    kind, data = _serializer.dumps_typed(value)
    return f"{kind}:{base64.b64encode(data).decode()}"


def unpack(packed: str) -> Any:
    kind, _, data = packed.partition(":")
    return _serializer.loads_typed((kind, base64.b64decode(data)))
