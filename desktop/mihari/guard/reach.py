"""The files that a tool may reach through a folder, a wildcard or a list of paths in one text."""

import contextlib
import fnmatch
import glob
import itertools
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator

MOST_ENTRIES = 5000
"""Looked at for one call."""
_LIST_SIGNS = re.compile(r"[,;{}\n]")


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
    """Where text leads for a tool that strips it, or splits it as a list such as `a.md,b.md`.

    A piece that names nothing is left out: the text is then rather one odd name.
    """
    pieces = [each.strip() for each in _LIST_SIGNS.split(text) if each.strip()]
    if pieces == [text] or "\0" in text:
        return []
    paths = [os.path.realpath(os.path.join(folder, os.path.expanduser(each))) for each in pieces]
    return [
        path for path in paths if len(paths) == 1 or glob.has_magic(path) or os.path.lexists(path)
    ]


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
