"""A call as the rules see it: its arguments by kind, and the places that they name."""

import glob
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mihari.guard import reach
from mihari.render.display import as_text
from mihari.session.arguments import is_command, is_path, is_working_folder, leaves, name_key
from mihari.session.records import Trait

_LONGEST_PATH = 4096
_WORD = re.compile(r"(?:\\ |[^\s;|&<>()=,`'\"])+")
_QUOTED = re.compile(r"'([^'\n]*)'|\"([^\"\n]*)\"")
_LIKE_A_PATH = re.compile(r"^[.~]|[/\\]")
_LIKE_A_PLACE = re.compile(
    r"(path|file|filename|dir|director(y|ie)|folder|root|target|location|repo|project|workspace)s?$"
)


class Mention(NamedTuple):
    """A file or a folder that a wildcard, or text outside the path arguments, may name."""

    argument: str
    path: str
    """Where it would lead."""
    is_whole_value: bool
    """It is all of a value, and not one word of a command."""


@dataclass(frozen=True)
class Subject:
    """A call as it will really run. An argument's name matches in any case style."""

    tool: str
    args: Any
    folder: str
    """The agent's folder, against which a relative pattern is read."""
    paths: dict[str, list[str]] = field(default_factory=dict)
    """Each path argument, as the probe resolved it."""
    trait: Trait = ""
    _contents: dict[str, list[str]] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def names(self) -> list[str]:
        return list(self.args) if isinstance(self.args, dict) else []

    def items(self, name: str) -> list[Any]:
        values = [self.args[each] for each in self.names if name_key(each) == name_key(name)]
        lists = (each if isinstance(each, list) else [each] for each in values if each is not None)
        return [item for items in lists for item in items]

    def resolved(self, name: str) -> list[str]:
        lists = (paths for each, paths in self.paths.items() if name_key(each) == name_key(name))
        return [path for paths in lists for path in paths]

    def listed(self, name: str) -> list[str]:
        """Where a path argument leads for a tool that strips or splits it."""
        texts = (item for item in self.items(name) if isinstance(item, str))
        return [path for text in texts for path in reach.listed_in(text, self.folder)]

    def is_located(self, name: str) -> bool:
        """Whether each item of a path argument is known to be where the probe found it."""
        items = self.items(name)
        if len(self.resolved(name)) != len(items):
            return False
        # The tool may read a relative path from a folder that the call itself names.
        moved = not is_working_folder(name) and set(self.other_folders()) - {self.folder}
        return not moved or all(os.path.isabs(as_text(item)) for item in items)

    def other_folders(self) -> list[str]:
        return [path for name in filter(is_working_folder, self.paths) for path in self.paths[name]]

    def commands(self) -> list[Any]:
        return [item for name in filter(is_command, self.names) for item in self.items(name)]

    def given_places(self, name: str) -> list[str]:
        """Where a path argument leads, but for a command's folder where that is the agent's own."""
        is_usual = is_working_folder(name) and bool(self.commands())
        paths = [*self.resolved(name), *self.listed(name)]
        return [path for path in paths if not (is_usual and path == self.folder)]

    def contents_of(self, name: str) -> list[str]:
        """What is in the folders that a path argument names."""
        if name not in self._contents:
            self._contents[name] = reach.contents(self.given_places(name))
        return self._contents[name]

    @cached_property
    def mentions(self) -> list[Mention]:
        """The places that the call may name. They can only make Mihari ask, so a guess will do."""
        folders = dict.fromkeys([self.folder, *self.other_folders()])
        texts = (
            (argument, name, value)
            for argument in self.names
            if not (is_path(argument) and argument in self.paths)
            for name, value in leaves({argument: self.args[argument]})
            if isinstance(value, str)
        )
        named = [
            Mention(argument, path, is_whole)
            for argument, name, text in texts
            for word, is_whole in _candidates(name, text)
            for folder in folders
            if (path := _as_path(name, word, folder, is_whole=is_whole))
        ]
        by_argument = {name: self.given_places(name) for name in self.paths}
        for each in named:
            by_argument.setdefault(each.argument, []).append(each.path)
        return named + [
            Mention(argument, path, is_whole_value=False)
            for argument, paths in by_argument.items()
            for path in reach.matches(paths)
        ]


def _candidates(name: str, text: str) -> list[tuple[str, bool]]:
    if is_command(name) or name_key(name) == "code":
        words = [word.replace("\\ ", " ") for word in _WORD.findall(text)]
        quoted = map("".join, _QUOTED.findall(text))
        return [(word, False) for word in dict.fromkeys([*words, *quoted])]
    return [(text, True)]


def _as_path(name: str, text: str, folder: str, *, is_whole: bool) -> str | None:
    """The path that text would name. None for prose, an address, or a sign such as `/`."""
    text = text.removeprefix("file://")
    if not 0 < len(text) <= _LONGEST_PATH or any(sign in text for sign in ("\n", "\0", "://")):
        return None
    text = os.path.expandvars(text)
    path = os.path.join(folder, os.path.expanduser(text))
    is_place = is_whole and (is_path(name) or _LIKE_A_PLACE.search(name_key(name)))
    if not (is_place or (is_command(name) and glob.has_magic(text))):
        has_word = re.search(r"\w", text)
        if not (has_word and (_LIKE_A_PATH.search(text) or os.path.lexists(path))):
            return None
    return os.path.realpath(path)
