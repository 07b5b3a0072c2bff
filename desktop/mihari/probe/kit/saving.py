"""Sending the supervisor only what has changed in an agent's history."""

import copy
from collections.abc import Callable

from .. import protocol as p
from ..protocol import Json
from ..wire import wire


class Saver:
    def __init__(self, owner: str, encode: Callable[[Json], Json]) -> None:
        self.owner = owner
        self._encode = encode
        self._messages: list[Json] = []
        self._values: dict[str, Json] = {}

    def assume(self, messages: list[Json], values: dict[str, Json]) -> None:
        """Start from what is in the journal already."""
        self._messages, self._values = _copied(messages), _copied(values)

    def save(self, messages: list[Json] | None, values: dict[str, Json]) -> None:
        """Send what has changed. With None, the messages stay as they were."""
        messages = self._messages if messages is None else list(messages)
        keep = kept_spans(self._messages, messages)
        kept: list[Json] = []
        for start, end in keep:
            kept += self._messages[start:end]
        add = messages[len(kept) :]
        saved = self._values
        put = {k: _copied(v) for k, v in values.items() if k not in saved or _differ(saved[k], v)}
        drop = sorted(saved.keys() - values.keys())
        if add or put or drop or len(kept) != len(self._messages):
            add = _copied(add)
            add_json, put_json = self._encode(add), self._encode(put)
            wire.tell(p.Saved(self.owner, keep, add_json, put_json, drop))
            self._messages = kept + add
            saved.update(put)
            for name in drop:
                del saved[name]


def _copied(value: Json) -> Json:
    """`deepcopy`, several times quicker for what messages are mostly made of."""
    kind = type(value)
    if kind is dict:
        return {key: item if type(item) is str else _copied(item) for key, item in value.items()}
    if kind is list:
        return [_copied(item) for item in value]
    return value if kind in (str, int, bytes) else copy.deepcopy(value)


def _differ(old: Json, new: Json) -> bool:
    return type(old) is not type(new) or bool(old != new)  # To Python, 1 == True.


def kept_spans(old: list[Json], new: list[Json]) -> list[tuple[int, int]]:
    """Spans of `old`, in order, that together make up the beginning of `new`."""
    if new[: len(old)] == old:
        return [(0, len(old))]
    spans: list[tuple[int, int]] = []
    at = 0
    for message in new:
        try:
            found = old.index(message, at)
        except ValueError:
            break
        start = spans.pop()[0] if spans and found == at else found
        at = found + 1
        spans.append((start, at))
    return spans
