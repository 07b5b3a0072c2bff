"""LangGraph's values as JSON for the journal, through its own serializer and never pickle."""

import base64
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from .. import falsy_answer

_serializer = JsonPlusSerializer()


def pack(value: Any) -> str:
    """Raises TypeError for a value that it can't store."""
    try:
        kind, data = _serializer.dumps_typed(falsy_answer.marked(value))
    except RecursionError as error:  # It holds itself.
        raise TypeError from error
    return f"{kind}:{base64.b64encode(data).decode()}"


def unpack(packed: str) -> Any:
    kind, _, text = packed.partition(":")
    data = base64.b64decode(text)
    value = _serializer.loads_typed((kind, data))
    return falsy_answer.unmarked(value) if falsy_answer.MARK.encode() in data else value
