"""Recording each request as it was sent, with only what differs from an earlier one."""

import threading
from collections import deque
from dataclasses import dataclass

from .. import protocol as p
from ..protocol import Json
from ..wire import wire

SECRET_FIELDS = ("authorization", "authorization_token", "headers")
"""Of a tool that the provider runs: what it sends to an MCP server."""

_LOOK_AHEAD = 64
_COMPARED, _NEAR_THE_END = 5, 24


@dataclass(eq=False)
class _Sent:
    id: str
    fields: dict[str, Json]
    messages: list[Json]


_latest: deque[_Sent] = deque(maxlen=64)
"""The latest request of each conversation, the most recent first."""
_lock = threading.Lock()


def record(model_call: str, url: str, body: Json, history: str) -> None:
    """`history` is the field that holds the messages. `url` is empty if no HTTP was seen."""
    history = history if isinstance(body.get(history), list) else ""
    fields = {name: _masked(name, value) for name, value in body.items() if name != history}
    sent = _Sent(wire.new_id(), fields, body.get(history, []))
    with _lock:
        base = _base_for(sent)
        same = [k for k, value in fields.items() if k in base.fields and base.fields[k] == value]
        spans, added = spans_in(base.messages, sent.messages)
        changed = {name: value for name, value in fields.items() if name not in same}
        wire.tell(
            p.RequestSent(sent.id, model_call, url, base.id, same, changed, history, spans, added)
        )
        _latest.appendleft(sent)


def _base_for(sent: _Sent) -> _Sent:
    """The request that this one continues, or else the latest, whose tools it may share."""
    ending = sent.messages[-_NEAR_THE_END:]
    best, most = None, 0.0
    for each in _latest:
        last = each.messages[-_COMPARED:]
        share = sum(message in ending for message in last) / (len(last) or 1)
        if share > most:
            best, most = each, share
        if share == 1:
            break
    if best and most > 0.5:  # Not all: a mark for the provider's cache may have moved.
        _latest.remove(best)
    return best or (_latest[0] if _latest else _Sent("", {}, []))


def spans_in(old: list[Json], new: list[Json]) -> tuple[list[tuple[int, int]], list[Json]]:
    """Spans of `old + added` that make up `new`, and `added`."""
    spans: list[tuple[int, int]] = []
    added: list[Json] = []
    at = done = 0
    while done < len(new):
        try:
            start = old.index(new[done], at, at + _LOOK_AHEAD)
        except ValueError:
            start, size = len(old) + len(added), 1
            added.append(new[done])
        else:
            # Mostly all the rest follows, which one comparison finds.
            begins_span = start != at or done == 0
            rest = len(old) - start
            size = rest if begins_span and new[done : done + rest] == old[start:] else 1
            at = start + size
        done += size
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, start + size))
    return spans, added


def _masked(name: str, value: Json) -> Json:
    if name not in ("tools", "mcp_servers") or not isinstance(value, list):
        return value
    return [
        each | {field: "[masked]" for field in SECRET_FIELDS if each.get(field)}
        if isinstance(each, dict)
        else each
        for each in value
    ]
