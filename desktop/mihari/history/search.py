"""Search across sessions."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from mihari.render.row_filter import folded
from mihari.session import records as r
from mihari.session.arguments import leaves
from mihari.session.journal import Reader
from mihari.session.store import Store
from mihari.session.summary import Summary
from mihari.words import MihariError

_SEARCHED = 100_000
"""Characters of each prompt, answer, and call's arguments."""
_CHUNK_SIZE = 500


@dataclass(frozen=True)
class Query:
    text: str = ""
    """Every word must occur somewhere in the session."""
    statuses: tuple[r.Status, ...] = ()
    agent: str = ""
    """An agent's name or spec, or a part of one."""
    name: str = ""
    """An agent's whole name, as chosen from a list."""

    @cached_property
    def words(self) -> list[str]:
        return folded(self.text).split()

    @property
    def is_open(self) -> bool:
        return not (self.words or self.statuses or self.agent or self.name)

    def admits(self, session: Summary) -> bool:
        """Whether a session passes the filters, whatever its text."""
        if self.statuses and session.status not in self.statuses:
            return False
        if self.name and session.name != self.name:
            return False
        return folded(self.agent) in folded(f"{session.name}\n{session.agent}")


class _Entry:
    """What can be found in one journal, read only as far as a search needs."""

    def __init__(self, folder: Path) -> None:
        self._reader = Reader(folder)
        self._read_at: float | None = None
        self._pieces: list[str] = []

    def pieces(self, updated: float) -> Iterator[str]:
        yield from self._pieces
        while self._read_at != updated:
            records = []
            with contextlib.suppress(MihariError):  # The list already says that it is damaged.
                records = list(islice(self._reader.read(), _CHUNK_SIZE))
            if len(records) < _CHUNK_SIZE:
                self._read_at = updated
            if piece := folded("\n".join(text[:_SEARCHED] for text in _texts(records))):
                self._pieces.append(piece)
            yield piece


def _texts(records: Iterable[r.Record | r.Damaged]) -> Iterator[str]:
    for record in records:
        if isinstance(record, r.CallRequested):
            pairs = islice(leaves(record.args), _SEARCHED // 10)
            yield "\n".join([record.tool, *(f"{name} {value}" for name, value in pairs)])
        elif isinstance(record, r.Told) or (
            isinstance(record, r.Prompted) and record.by != "continue"
        ):
            yield record.text
        elif isinstance(record, r.RunEnded) and record.answer:
            yield record.answer


class Index:
    """The sessions' texts, in memory alone, so that nothing of a deleted one stays on disk."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._entries: dict[str, _Entry] = {}

    def scan(self, sessions: Iterable[Summary], query: Query) -> Iterator[Summary | None]:
        """Yields the matches, and None after each small step, so that a window stays responsive."""
        for session in sessions:
            missing = query.words
            if query.admits(session):
                for piece in self._pieces(session):
                    missing = [word for word in missing if word not in piece]
                    if not missing:
                        yield session
                        break
                    yield None
            else:
                yield None

    def forget(self, session_ids: Iterable[str]) -> None:
        for id in session_ids:
            self._entries.pop(id, None)

    def _pieces(self, session: Summary) -> Iterator[str]:
        yield folded(f"{session.id}\n{session.title}\n{session.name}")
        if session.id not in self._entries:
            self._entries[session.id] = _Entry(self.store.root / session.id)
        yield from self._entries[session.id].pieces(session.updated)


def search(store: Store, query: Query) -> list[Summary]:
    """The sessions that match, newest first."""
    return [each for each in store.summaries() if any(Index(store).scan([each], query))]
