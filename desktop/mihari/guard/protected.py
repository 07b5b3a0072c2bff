"""The files that an allow rule doesn't cover: Mihari's own, an agent's definition, and keys."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mihari.guard.arguments import folded_path
from mihari.guard.rules import Rule, tool_pattern
from mihari.guard.subject import Subject
from mihari.session.argument_names import is_working_folder, name_key
from mihari.session.display import as_text, one_line
from mihari.words import Words, say

_DOTENV = re.compile(r"\.env(?!.*\.(example|sample|template|dist)$)(\..+)?")


class _Place(NamedTuple):
    argument: str
    path: str
    is_certain: bool
    """A path argument leads there."""
    includes_contents: bool


def why_protected(call: Subject, protected: Sequence[str], allow: Sequence[Rule]) -> Words | None:
    """Why the call must ask, if it reaches one of the resolved paths in `protected`, or a `.env`.

    Where it only might, an allow rule that spells out that very argument lets it run.
    """
    guarded = {path: _parts(path) for path in protected}
    spelled_out = {name_key(rule.arg or "") for rule in allow if rule.spells_out(call)}
    for place in _places(call):
        parts = _parts(place.path)
        is_dotenv = _DOTENV.fullmatch(parts[-1])
        inside = place.path if is_dotenv else None
        inside = inside or next((p for p in guarded if _is_inside(parts, guarded[p], place)), None)
        if inside and (place.is_certain or name_key(place.argument) not in spelled_out):
            return say(
                "{path} holds keys, defines this agent or belongs to Mihari, so it always asks.",
                path=inside,
            )
        if place.includes_contents and name_key(place.argument) not in spelled_out:
            for path, its_parts in guarded.items():
                if _starts_alike(parts, its_parts, place):
                    return _about_folder(call, place.argument, path)
    return None


def _about_folder(call: Subject, argument: str, path: str) -> Words:
    given = glob.escape(as_text(call.items(argument)[0] if call.items(argument) else "."))
    return say(
        "This folder holds {path}, which is protected. Only a rule that names the folder, such as "
        "{rule}, lets the call run unasked.",
        path=path,
        rule=one_line(f"{tool_pattern(call.tool)}({argument}={given})", 400),
    )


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
    """Not through `PurePath`, which is slow for a call with thousands of paths."""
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
