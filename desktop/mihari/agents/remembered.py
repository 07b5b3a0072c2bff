"""Rules that a person saved for an agent. They belong to its path, so they outlast its edits."""

import contextlib
import ctypes
import hashlib
import os
import re
import struct
import sys
from pathlib import Path

import msgspec

from mihari import places
from mihari.agents.files import mistakes_in, read_toml, write_toml
from mihari.guard.rules import parse_rule
from mihari.session.lock import Lock
from mihari.session.options import without
from mihari.words import MihariError

_STATX_BTIME = 0x800
_BTIME_OFFSET = 80


class Remembered(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    agent: str
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    sheet_offered: bool = False
    """The sheet of all its tools has been offered once."""
    reviewed: str = ""
    """A digest of what the person last accepted in its definition."""
    asking_tools: tuple[str, ...] = ()
    """Those that have had a question of their own after they had been approved."""
    limits: dict[str, int | float] = {}
    """Those that were raised for this agent."""
    folder_id: str = ""
    """Tells the agent's folder from any other, under whatever name."""


def _folder() -> Path:
    return places.home() / "rules"


def file_of(spec: str) -> Path:
    return _folder() / f"{hashlib.sha256(spec.encode()).hexdigest()[:16]}.toml"


def agent_file(spec: str) -> Path:
    """The file that a spec such as `/shop/agent.py:agent` names."""
    return Path(re.sub(r"(?i)(\.py|\.json):[^:/\\]*$", r"\1", spec))


def _read(path: Path) -> Remembered:
    remembered = read_toml(path, Remembered)
    with mistakes_in(path):
        for rule in (*remembered.allow, *remembered.ask, *remembered.deny):
            parse_rule(rule)
    return remembered


def load(spec: str) -> Remembered:
    path = file_of(spec)
    return _read(path) if path.exists() else Remembered(spec)


def load_readable() -> list[Remembered]:
    """The rules of all agents. A damaged file is reported when its own agent is run."""
    found = []
    for path in _folder().glob("*.toml"):
        with contextlib.suppress(MihariError):
            found.append(_read(path))
    return found


def load_all() -> list[Remembered]:
    return sorted(map(_read, _folder().glob("*.toml")), key=lambda each: each.agent)


def change(
    spec: str,
    *,
    add: dict[str, list[str]] | None = None,
    revoke: dict[str, list[str]] | None = None,
    **marks: object,
) -> Remembered:
    """Add and revoke rules, as in `add={"allow": ["lookup"]}`, and set the other fields."""
    with Lock(file_of(spec), timeout=5):
        kept = without(load(spec), revoke or {})
        lists = {}
        for action, rules in (add or {}).items():
            added = [parse_rule(rule).text for rule in rules]
            lists[action] = tuple(dict.fromkeys([*getattr(kept, action), *added]))
        marks["folder_id"] = folder_id(agent_file(spec).parent) or kept.folder_id
        after = msgspec.structs.replace(kept, **lists, **marks)
        write_toml(file_of(spec), after)
    return after


class Watched:
    """An agent's remembered rules, read again whenever their file changes."""

    def __init__(self, spec: str) -> None:
        self._path = file_of(spec)
        self._nothing = self._rules = Remembered(spec)
        self._stamp = (0, 0, 0)

    def current(self) -> Remembered:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return self._nothing
        stamp = status.st_mtime_ns, status.st_size, status.st_ino
        if stamp != self._stamp:
            self._rules, self._stamp = _read(self._path), stamp
        return self._rules


def folder_id(folder: Path) -> str:
    """A folder's inode and time of birth, since an inode alone is reused. Empty if unknown."""
    try:
        status = folder.stat()
    except OSError:
        return ""
    born = getattr(status, "st_birthtime", None) or _birth_on_linux(folder)
    return f"{status.st_ino}:{born}" if born and folder.is_absolute() else ""


def _birth_on_linux(folder: Path) -> str:
    statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
    found = ctypes.create_string_buffer(256)
    if statx is None or statx(0, os.fsencode(folder), 0, _STATX_BTIME, found) != 0:
        return ""
    seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
    has_it = struct.unpack_from("I", found)[0] & _STATX_BTIME
    return f"{seconds}.{nanoseconds:09}" if has_it and seconds else ""
