"""A batch's folder: its prompts, written once, and a record that is only appended to.

The runner, the tasks' supervisors and whoever stops the batch all append, one at a time.
"""

import contextlib
import functools
import os
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from mihari import places
from mihari.batch import records as b
from mihari.batch.state import State
from mihari.session import agent_processes
from mihari.session.json_lines import LineReader, format_of
from mihari.session.lock import BusyError, Lock
from mihari.session.writer import WriteError
from mihari.words import MihariError

_decode = msgspec.json.Decoder(b.Record).decode


def journal_of(folder: Path) -> Path:
    return folder / "batch.jsonl"


def _line(record: b.Record) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(record, at=round(time.time(), 3))) + b"\n"


def create(
    folder: Path, plan: b.Planned, prompts: Sequence[str], kept: Sequence[b.Assigned] = ()
) -> None:
    """The record is written last: a folder without one is not a batch."""
    records: list[b.Record] = [plan, *kept]
    try:
        places.replace_file(folder / "prompts.json", msgspec.json.encode(prompts))
        places.replace_file(journal_of(folder), b"".join(map(_line, records)))
    except OSError as error:
        raise WriteError(error) from error


def plan_of(folder: Path) -> b.Planned:
    """A batch's plan, from its journal's first line alone."""
    try:
        with journal_of(folder).open("rb") as lines:
            first = lines.readline()
        if (version := format_of(first)) > b.FORMAT:
            raise MihariError(
                "{id} was written by a newer Mihari (format {version}). Upgrade Mihari to open it.",
                id=folder.name,
                version=version,
            )
        return msgspec.json.decode(first, type=b.Planned)
    except (OSError, ValueError) as error:
        raise _unreadable(folder, error) from error


def _unreadable(folder: Path, error: Exception) -> MihariError:
    return MihariError("{id} can't be read: {cause}", id=folder.name, cause=str(error))


class BatchJournal:
    """Keeps a batch's state up to date with its record."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._reader = LineReader(journal_of(folder))
        plan = plan_of(folder)
        self.state = State(plan, plan.session.options)
        self.poll()

    @functools.cached_property
    def prompts(self) -> list[str]:
        try:
            return msgspec.json.decode((self.folder / "prompts.json").read_bytes(), type=list[str])
        except (OSError, ValueError) as error:
            raise _unreadable(self.folder, error) from error

    def poll(self) -> bool:
        """Fold what is new, and say whether there was any."""
        before = self._reader.offset
        with contextlib.suppress(FileNotFoundError):
            for _, line in self._reader.lines():
                with contextlib.suppress(ValueError):  # Torn by a kill or a full disk.
                    self.state.apply(_decode(line))
        return self._reader.offset > before

    def append(self, record: b.Record, *, sync: bool = False, unless_changed: bool = False) -> None:
        """Add a record. With `unless_changed`, only if nobody has appended since the last poll."""
        if not isinstance(record, b.StopAsked):
            agent_processes.refuse_caller()
        try:
            with journal_of(self.folder).open("r+b") as file, Lock(self.folder / "pen", 30):
                if unless_changed and self.poll():
                    return
                file.seek(-1, os.SEEK_END)
                is_torn = file.read(1) != b"\n"
                file.seek(0, os.SEEK_END)
                file.write(b"\n" * is_torn + _line(record))
                file.flush()
                if sync:
                    places.sync(file.fileno())
        except BusyError:
            raise WriteError(TimeoutError(str(journal_of(self.folder)))) from None
        except OSError as error:
            raise WriteError(error) from error
        self.poll()
