"""The plain values inside a call's arguments."""

from collections.abc import Iterator
from typing import Any


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each with the name of the nearest field around it. Not recursive: nesting may be deep."""
    pending = [("", value)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list):
            pending += [(name, item) for item in reversed(value)]
        else:
            yield name, value
