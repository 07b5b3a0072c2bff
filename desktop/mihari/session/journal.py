"""Reading a journal, from its start or as it grows."""

import copy
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec

from mihari.session import fold, lock
from mihari.session import records as r
from mihari.session.json_lines import LineReader, format_of
from mihari.session.state import Session
from mihari.words import MihariError

_decode = msgspec.json.Decoder(r.Record).decode
_CHUNK_SIZE = 10_000


def journal_of(folder: Path) -> Path:
    return folder / "journal.jsonl"


class Reader(LineReader):
    def __init__(self, folder: Path) -> None:
        super().__init__(journal_of(folder))

    def read(self) -> Iterator[r.Record | r.Damaged]:
        """The records that have not been read yet."""
        id = self.path.parent.name
        try:
            for number, line in self.lines():
                if number == 1 and (version := format_of(line)) > r.FORMAT:
                    self.rewind()
                    raise MihariError(
                        "Session {id} was written by a newer Mihari (format {version}). "
                        "Upgrade Mihari to open it.",
                        id=id,
                        version=version,
                    )
                yield _parsed(number, line)
        except OSError as error:
            cause = error.strerror or str(error)
            raise MihariError("Session {id} can't be read: {cause}", id=id, cause=cause) from error


def _parsed(number: int, line: bytes) -> r.Record | r.Damaged:
    try:
        record: r.Record = _decode(line)
    except (ValueError, RecursionError):
        return r.Damaged(number)
    return record


class Follower:
    """Keeps a session's state up to date with its journal."""

    def __init__(self, folder: Path, *, rows: bool = True) -> None:
        self.folder = folder
        self.session = Session(folder.name, rows=[] if rows else None)
        self.reader = Reader(folder)

    def poll(self, most: int | None = None) -> list[r.Record | r.Damaged]:
        """Fold what is new, and return it. Having got `most` records, call again."""
        # Asked first: a supervisor that is gone by then has written all that it ever will.
        was_running = lock.is_held(self.folder)
        fresh = list(islice(self.reader.read(), most))
        for record in fresh:
            fold.apply(self.session, record)
        if self.session.live and not was_running and len(fresh) != most:
            fresh += self._note_crash()
        return fresh

    def _note_crash(self) -> list[r.Record]:
        # A run may have begun, or come and gone, since the lock was looked at.
        if lock.is_held(self.folder) or any(copy.copy(self.reader).read()):
            return []
        fold.apply(self.session, fold.CRASH)
        return [fold.CRASH]


def load(folder: Path, *, rows: bool = True) -> Session:
    follower = Follower(folder, rows=rows)
    while len(follower.poll(_CHUNK_SIZE)) >= _CHUNK_SIZE:
        pass
    if not follower.reader.offset:
        raise MihariError("Session {id} is damaged: its journal is empty.", id=folder.name)
    return follower.session
