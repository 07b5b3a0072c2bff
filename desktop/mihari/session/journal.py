"""Reading a journal, from its start or as it grows."""

import copy
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec

from mihari.session import fold, lock
from mihari.session import records as r
from mihari.session.state import Session
from mihari.words import MihariError

_decode = msgspec.json.Decoder(r.Record).decode
_BITE = 10_000
_BOM = b"\xef\xbb\xbf"


class _Versioned(msgspec.Struct):
    format: int


def journal_of(folder: Path) -> Path:
    return folder / "journal.jsonl"


class Reader:
    """Yields each whole line once. A torn last line is left for later."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.offset = 0
        self._line = 0

    def read(self) -> Iterator[r.Record | r.Damaged]:
        try:
            with journal_of(self.folder).open("rb") as lines:
                lines.seek(self.offset)
                for line in lines:
                    if not line.endswith(b"\n"):
                        return
                    if self.offset == 0:
                        self._check_format(line.removeprefix(_BOM))
                    self.offset += len(line)
                    self._line += 1
                    if not line.isspace():
                        yield self._parse(line.removeprefix(_BOM))
        except OSError as error:
            raise MihariError(
                "Session {id} can't be read: {cause}",
                id=self.folder.name,
                cause=error.strerror or str(error),
            ) from error

    def _parse(self, line: bytes) -> r.Record | r.Damaged:
        try:
            record: r.Record = _decode(line)
        except (ValueError, RecursionError):
            return r.Damaged(self._line)
        return record

    def _check_format(self, line: bytes) -> None:
        try:
            version = msgspec.json.decode(line, type=_Versioned).format
        except (ValueError, RecursionError):
            return
        if version > r.FORMAT:
            raise MihariError(
                "Session {id} was written by a newer Mihari (format {version}). "
                "Upgrade Mihari to open it.",
                id=self.folder.name,
                version=version,
            )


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
    while len(follower.poll(_BITE)) >= _BITE:
        pass
    if not follower.reader.offset:
        raise MihariError("Session {id} is damaged: its journal is empty.", id=folder.name)
    return follower.session
