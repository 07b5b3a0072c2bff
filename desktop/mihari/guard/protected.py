"""The files that an allow rule doesn't cover: Mihari's own, an agent's definition, and keys."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mihari.guard.commands import folded_path
from mihari.guard.rules import Rule, exact_rule
from mihari.guard.subject import Subject
from mihari.session.arguments import is_working_folder, name_key
from mihari.words import Words, say

_DOTENV = re.compile(r"\.env(?!.*\.(example|sample|template|dist)$)(\..+)?")


class Protection(NamedTuple):
    why: Words
    rule: str | None
    """The allow rule that would let this call run all the same, if any would."""


class _Place(NamedTuple):
    argument: str
    path: str
    is_certain: bool
    """A path argument leads there."""
    includes_contents: bool


def protection_of(
    call: Subject, protected: Sequence[str], allow: Sequence[Rule]
) -> Protection | None:
    """Why the call must ask, if it reaches one of the resolved paths in `protected`, or a `.env`.

    Where it only might, an allow rule that spells out that very argument lets it run.
    """
    guarded = {path: _parts(path) for path in protected}
    spelled_out = {name_key(rule.arg or "") for rule in allow if rule.spells_out(call)}
    for place in _places(call):
        if name_key(place.argument) in spelled_out and not place.is_certain:
            continue
        parts = _parts(place.path)
        around = (path for path, its in guarded.items() if _is_inside(parts, its, place))
        if path := place.path if is_dotenv(parts[-1]) else next(around, None):
            why = say("{path} holds keys, defines this agent or belongs to Mihari.", path=path)
            return Protection(why, None if place.is_certain else exact_rule(call, place.argument))
        if place.includes_contents and name_key(place.argument) not in spelled_out:
            within = (path for path, its in guarded.items() if _starts_alike(parts, its, place))
            if path := next(within, None):
                return _of_folder(call, place.argument, path)
    unspelled = (name for name in call.paths if name_key(name) not in spelled_out)
    for name in unspelled if call.trait != "reads" else ():
        if path := next(filter(is_dotenv, call.contents_of(name)), None):
            return _of_folder(call, name, path)
    return None


def _of_folder(call: Subject, argument: str, path: str) -> Protection:
    why = say("This folder holds {path}, which is protected.", path=path)
    return Protection(why, exact_rule(call, argument))


def is_dotenv(path: str) -> bool:
    """`.env` or `.env.NAME`, but for an example or a template."""
    return bool(_DOTENV.fullmatch(os.path.basename(folded_path(path))))


def _places(call: Subject) -> Iterator[_Place]:
    # Mihari's own reading tools look at one file, or at the names in one folder.
    with_contents = call.trait != "reads"
    for name in call.paths:
        paths = call.given_places(name)
        if not is_working_folder(name):
            items = [str(item) for item in call.items(name)]
            paths += [os.path.join(base, item) for base in call.other_folders() for item in items]
        yield from (_Place(name, path, True, with_contents) for path in paths)
    for mention in call.mentions:
        yield _Place(mention.argument, mention.path, False, mention.is_whole_value)


def _parts(path: str) -> list[str]:
    """A path's parts. `PurePath` is too slow for a call with thousands of paths."""
    return os.path.normpath(folded_path(path)).rstrip(os.sep).split(os.sep)


def _is_inside(parts: list[str], guarded: list[str], place: _Place) -> bool:
    is_deep_enough = len(parts) >= len(guarded) or "**" in parts
    return is_deep_enough and _starts_alike(parts, guarded, place)


def _starts_alike(parts: list[str], guarded: list[str], place: _Place) -> bool:
    """Whether one path is the other or lies in it. A tool may expand wildcards itself."""
    for part, wanted in zip(parts, guarded, strict=False):
        if part == wanted:
            continue
        if not (place.is_certain and glob.has_magic(part) and fnmatch.fnmatchcase(wanted, part)):
            return False
        if part == "**":
            return bool(fnmatch.filter(guarded, parts[-1]))
    return True
