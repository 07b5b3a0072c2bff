"""Making a history into one that a strict provider accepts, whatever its messages look like."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from ..protocol import Json

LOST = "The outcome of this call is unknown: it was cut off, and may or may not have taken effect."
BREAK = "[The run ended here, before I had answered.]"

M = TypeVar("M")


class Format(Protocol[M]):
    """What an adapter knows of its framework's messages."""

    def reply(self, text: str) -> M:
        """A message of the model's."""

    def is_reply(self, message: M) -> bool: ...

    def call_ids(self, reply: M) -> list[str]: ...

    def result_ids(self, message: M) -> list[str]: ...

    def with_lost(self, reply: M, ids: list[str], following: list[M]) -> list[M]:
        """The messages after a reply, with `LOST` as the result of these of its calls."""


def paired(format: Format[M], messages: list[M]) -> list[M]:
    """Give a result to each call that has none. A sound history comes back as it is.

    A reply at the very end keeps its open calls, which are about to be run or reviewed.
    """
    replies = [at for at, message in enumerate(messages[:-1]) if format.is_reply(message)]
    mended = messages[: replies[0]] if replies else list(messages)
    for start, end in itertools.pairwise([*replies, len(messages)]):
        reply, following = messages[start], messages[start + 1 : end]
        answered = {id for message in following for id in format.result_ids(message)}
        lost = [id for id in format.call_ids(reply) if id not in answered]
        mended += [reply, *(format.with_lost(reply, lost, following) if lost else following)]
    return mended


def closing(
    format: Format[M], messages: list[M], results: list[M], account: Sequence[str] = ()
) -> list[M]:
    """What to add before a new prompt: the open calls' results, then a reply of the model's.

    `account` tells of calls that the messages don't hold.
    """
    is_open = results or account or (messages and not format.is_reply(messages[-1]))
    return [*results, format.reply("\n".join([BREAK, *account]))] if is_open else []


def make_ids_unique(calls: Iterable[Json], field: str) -> None:
    """Rename repeated ids, or two calls of one reply would share a result and an approval."""
    ids: set[str] = set()
    for call in calls:
        while not call[field] or call[field] in ids:
            call[field] = f"{call[field] or 'call'}_{len(ids)}"
        ids.add(call[field])
