"""A rule's pattern against paths.

Paths come with their links resolved, so the links in a pattern are resolved too, as they are now.
"""

import fnmatch
import glob
import os
import re
from collections.abc import Iterable
from pathlib import PurePath

from mihari.guard.commands import folded_path

# What a tool may read as something else than a file of that name: a variable, or an address.
_INDIRECT = re.compile(r"\$[\w{(]|%\w+%|://")


def is_literal(path: object) -> bool:
    return isinstance(path, str) and not glob.has_magic(path) and not _INDIRECT.search(path)


def any_fits(texts: Iterable[str], *patterns: str) -> bool:
    """Whether any text fits any pattern. Quicker than `fnmatchcase` for thousands of them."""
    return any(map(re.compile("|".join(map(fnmatch.translate, patterns))).match, texts))


def holds(pattern: str, folder: str, given: list[str], resolved: list[str]) -> bool:
    """For an allow rule: every path is what the pattern names.

    A link in the pattern's last part is not followed: it names no target.
    """
    if not pattern.strip("*"):
        return True
    indirect = set(_INDIRECT.findall("\n".join(given)))
    if not all(map(str.strip, given)) or not indirect <= set(_INDIRECT.findall(pattern)):
        return False
    stem, rest = _split(pattern, folder)
    if not rest:
        stem, name = os.path.split(stem)
        rest = [glob.escape(name)]
    return fnmatch.filter(resolved, _joined(os.path.realpath(stem), rest)) == resolved


def touches(pattern: str, folder: str, paths: list[str]) -> bool:
    """For an ask or deny rule: any path is what the pattern names, or inside it."""
    stem, rest = _split(pattern, folder)
    forms = {_joined(each, rest) for each in (stem, os.path.realpath(stem))}
    if pattern.startswith("*"):
        forms.add(pattern)
    forms |= {os.path.join(form, "*") for form in forms}
    spelled = {folded_path(os.path.normpath(_absolute(path, folder))) for path in paths}
    ended = (path + end for path in spelled for end in ("", os.sep))
    return any_fits(ended, *map(folded_path, forms))


def lies_in(pattern: str, folder: str, paths: list[str]) -> bool:
    """Whether the place that the pattern names is inside one of these."""
    if pattern.startswith("*"):
        return False
    stem = _split(pattern, folder)[0]
    places = [
        PurePath(folded_path(each)) for each in (os.path.normpath(stem), os.path.realpath(stem))
    ]
    around = {str(each) for place in places for each in (place, *place.parents)}
    return not around.isdisjoint(map(folded_path, paths))


def _split(pattern: str, folder: str) -> tuple[str, list[str]]:
    """The absolute path that the pattern begins with, and its parts from the first wildcard on."""
    parts = PurePath(pattern).parts
    wild = next((at for at, part in enumerate(parts) if glob.has_magic(part)), len(parts))
    return _absolute(str(PurePath(*parts[:wild])), folder), list(parts[wild:])


def _absolute(path: str, folder: str) -> str:
    path = path.replace("\0", "")
    return os.path.join(folder, os.path.expanduser(path) if path.startswith("~") else path)


def _joined(stem: str, rest: list[str]) -> str:
    return os.path.normpath(os.path.join(glob.escape(stem), *rest))
