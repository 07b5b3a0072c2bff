"""Calls that were passed on to the program. Its next request tells what became of them."""

import threading
from dataclasses import dataclass

from ..kit import calls
from ..kit.calls import Call
from ..kit.scope import Scope
from ..protocol import Json
from . import histories
from .codecs.base import Codec, ToolResult, ToolUse

_UNSEEN = "Mihari passed this call on to the program, and saw no result."
_MOST_OPEN = 1000


@dataclass(eq=False)
class _Open:
    call: Call
    use: ToolUse
    key: str
    scope: Scope
    asked: list[Json]
    """The messages of the request whose reply asked for it."""


_open: list[_Open] = []
_lock = threading.Lock()


def add(call: Call, use: ToolUse, scope: Scope, asked: list[Json]) -> None:
    calls.passed_on.append(call)
    with _lock:
        _open.append(_Open(call, use, histories.key_of(use), scope, asked))
        if len(_open) > _MOST_OPEN:
            _end(_open[0], None)


def end_answered(codec: Codec, messages: list[Json]) -> Scope | None:
    """End the calls that a request comes after. Returns their scope, in which it goes on."""
    ended: list[_Open] = []
    with _lock:
        for result, use in histories.latest_results(codec, messages) if _open else ():
            if found := _find(result, use):
                ended.append(_end(found, result))
        unanswered = [
            each
            for each in _open
            if any(each.asked is other.asked for other in ended)
            or (not ended and _continues(messages, each.asked))
        ]
        ended += [_end(each, None) for each in unanswered]
    return ended[0].scope if ended else None


def end_all() -> None:
    with _lock:
        for each in list(_open):
            _end(each, None)


def _find(result: ToolResult, use: ToolUse | None) -> _Open | None:
    key = use and histories.key_of(use)

    def likeness(each: _Open) -> int:
        has_id = bool(each.use.id and result.id)
        if has_id and each.use.id != result.id:
            return 0
        return has_id + (each.key == key)

    best = max(_open, key=likeness, default=None)
    return best if best and likeness(best) else None


def _continues(messages: list[Json], asked: list[Json]) -> bool:
    return len(messages) > len(asked) > 0 and messages[len(asked) - 1] == asked[-1]


def _end(entry: _Open, result: ToolResult | None) -> _Open:
    _open.remove(entry)
    if calls.take_passed_on(entry.call):  # Else an adapter saw it start, and reports its end.
        if result:
            entry.call.end("error" if result.failed else "ok", result.text)
        else:
            entry.call.end("unknown", _UNSEEN)
    return entry
