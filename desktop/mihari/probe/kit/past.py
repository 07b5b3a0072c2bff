"""What the journal held of the agents when this run began."""

import copy
import functools

from .. import protocol as p
from ..wire import wire


def history_of(owner: str) -> p.History:
    return wire.start.histories.get(owner) or p.History()


@functools.cache
def _calls() -> dict[str, dict[str, p.PastCall]]:
    """The calls by owner. Copies, as a refusal may be set before a call is taken up again."""
    histories = wire.start.histories.items()
    return {owner: {call.id: copy.copy(call) for call in its.calls} for owner, its in histories}


def calls_of(owner: str) -> dict[str, p.PastCall]:
    """The calls of the owner's latest model call, by id."""
    return _calls().get(owner, {})


def take_calls_of(owner: str) -> dict[str, p.PastCall]:
    """As `calls_of`, but only once."""
    return _calls().pop(owner, {})


def call_with_id(id: str | None) -> p.PastCall | None:
    return next((calls[id] for calls in _calls().values() if id and id in calls), None)
