"""Appending to a journal, under the session's lock."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from mihari import places
from mihari.session import agent_processes, fold, summary
from mihari.session import records as r
from mihari.session.journal import Reader, journal_of
from mihari.session.lock import Lock
from mihari.session.state import Session
from mihari.words import MihariError

_encode = msgspec.json.Encoder().encode
_RESERVE_BYTES = 16_384


class WriteError(MihariError):
    """The journal can't take another record, so nothing more may run."""

    def __init__(self, error: OSError) -> None:
        super().__init__(
            "The session can't be recorded ({cause}), so nothing more was run. "
            "Free some disk space, or make its folder writable, then go on with it.",
            cause=error.strerror or str(error),
        )


def write_journal(folder: Path, records: Iterable[r.Record]) -> None:
    """Make a session's folder appear whole, or not at all."""
    draft = places.private_folder(folder.with_name(f".{folder.name}"))
    try:
        journal_of(draft).touch(mode=0o600)
        with journal_of(draft).open("wb") as journal:
            journal.writelines(_encode(record) + b"\n" for record in records)
        places.move(draft, folder)
    except OSError as error:
        journal_of(draft).unlink(missing_ok=True)
        draft.rmdir()
        raise WriteError(error) from error


class Writer:
    """Holds the lock and the session's state. Raises `BusyError` if another process has them."""

    def __init__(self, folder: Path, *, new: r.Header | None = None, timeout: float = 0.05):
        agent_processes.refuse_caller()
        self.folder = folder
        self._unseen_keys: dict[bytes, str] = {}
        self.session = Session(folder.name)
        self.on_record: Callable[[r.Record], None] = lambda record: None
        self._reserve = folder / "reserve"
        with contextlib.ExitStack() as undo:
            try:
                self.lock = undo.enter_context(Lock(folder, timeout))
                if new:
                    write_journal(folder, [msgspec.structs.replace(new, at=time.time())])
                self._size = self._catch_up()
                self._file = undo.enter_context(journal_of(folder).open("ab", buffering=0))
                self._journal = str(journal_of(folder)), os.fstat(self._file.fileno())
                if self._file.tell() > self._size:
                    self._file.truncate(self._size)
            except OSError as error:
                raise WriteError(error) from error
            if self.session.live and not new:
                self._write(fold.CRASH)
            self._close = undo.pop_all().close

    def _catch_up(self) -> int:
        reader = Reader(self.folder)
        for record in reader.read():
            fold.apply(self.session, record)
        if self.session.header is None:
            raise MihariError(
                "Session {id} can only be read: the first line of its journal is damaged.",
                id=self.folder.name,
            )
        return reader.offset

    def append(self, record: r.Record, *, sync: bool = False) -> None:
        self._write(msgspec.structs.replace(record, at=round(time.time(), 3)), sync=sync)

    def _write(self, record: r.Record, *, sync: bool = False) -> None:
        line = _encode(record) + b"\n"
        self._note_keys_in(line)
        try:
            written = self._file.write(line)
            while written < len(line):
                written += self._file.write(line[written:])
            if sync:
                places.sync(self._file.fileno())
        except OSError as error:
            with contextlib.suppress(OSError):
                self._file.truncate(self._size)
                self._reserve.unlink()
            raise WriteError(error) from error
        self._size += len(line)
        fold.apply(self.session, record)
        self.on_record(record)

    def watch_for(self, keys: Iterable[str]) -> None:
        """Note each key that gets into the journal: at an export, it may no longer be known."""
        self._unseen_keys = {_encode(key)[1:-1]: key for key in {*keys} - self.session.keys_seen}
        self._note_keys_in(_encode(self.session.turn.text))

    def _note_keys_in(self, line: bytes) -> None:
        for key in [self._unseen_keys.pop(each) for each in [*self._unseen_keys] if each in line]:
            self.append(r.KeySeen(key))

    def is_in_place(self) -> bool:
        """False once the journal has been deleted or moved, so that nobody can follow it."""
        path, status = self._journal
        try:
            return os.path.samestat(os.stat(path), status)
        except OSError:
            return False

    def reserve_room(self) -> None:
        """Set aside a little disk, so that a run can still say that the rest is full."""
        with contextlib.suppress(OSError):
            self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._reserve.unlink(missing_ok=True)
            summary.save(self.folder, self.session)
        self._close()
