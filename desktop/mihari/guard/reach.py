"""The files that a tool may reach through a folder, a wildcard or a list of paths in one text."""

import contextlib
import fnmatch
import glob
import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator

MOST_ENTRIES = 5000
"""Looked at for one call."""


def contents(folders: Iterable[str]) -> list[str]:
    """What is in these folders at any depth, the nearest first, up to `MOST_ENTRIES`."""
    return list(itertools.islice(_walk(folders), MOST_ENTRIES))


def matches(patterns: Iterable[str]) -> list[str]:
    """What is on disk of these absolute patterns. A `*` may span folders, as it does for some."""
    wild = [pattern for pattern in patterns if glob.has_magic(pattern)][:MOST_ENTRIES]
    entries = contents(dict.fromkeys(map(_folder_before_wildcard, wild)))
    forms = {form for each in wild for form in (each, each.replace(f"**{os.sep}", ""))}
    return sorted({path for form in forms for path in fnmatch.filter(entries, form)})


def listed_in(text: str, folder: str) -> list[str]:
    """The resolved paths of a list such as `a.md,b.md`. Empty if it is rather one odd name."""
    if "," not in text or "\0" in text:
        return []
    pieces = (os.path.expanduser(piece.strip()) for piece in text.split(",") if piece.strip())
    paths = [os.path.realpath(os.path.join(folder, piece)) for piece in pieces]
    return [path for path in paths if glob.has_magic(path) or os.path.lexists(path)]


def _folder_before_wildcard(pattern: str) -> str:
    while glob.has_magic(pattern):
        pattern = os.path.dirname(pattern)
    return pattern


def _walk(folders: Iterable[str]) -> Iterator[str]:
    pending = deque(folders)
    while pending:
        with contextlib.suppress(OSError, ValueError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                yield entry.path
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
