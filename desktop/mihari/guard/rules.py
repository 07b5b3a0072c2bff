"""`TOOL` and `TOOL(ARG=GLOB)`: reading a rule, and matching it against a call."""

import fnmatch
import functools
import glob
import os
import re
from dataclasses import dataclass, field
from typing import Any

from mihari.guard import arguments
from mihari.session.display import as_text
from mihari.words import MihariError

_RULE = re.compile(r"([\w.:/@*-]+)\s*(?:\(\s*([\w.-]+)\s*=(.*)\))?", re.DOTALL)
_LONGEST_RULE = 100_000


@dataclass(frozen=True)
class Subject:
    """A call as it will really run."""

    tool: str
    args: Any
    folder: str
    """The agent's folder, against which a relative pattern is read."""
    paths: dict[str, list[str]] = field(default_factory=dict)
    """Each path argument, as the probe resolved it."""

    def items(self, name: str) -> list[Any]:
        value = self.args.get(name) if isinstance(self.args, dict) else None
        if value is None:
            return []
        return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Rule:
    text: str
    tool: str
    arg: str | None
    pattern: str

    def names(self, tool: str) -> bool:
        return fnmatch.fnmatchcase(tool, self.tool)

    def covers(self, call: Subject) -> bool:
        """For an allow rule: every item matches, beyond doubt."""
        if not self.names(call.tool) or self.arg is None:
            return self.names(call.tool)
        items = call.items(self.arg)
        if not items or any(isinstance(item, dict | list) for item in items):
            return False
        if self.arg in arguments.COMMAND_NAMES:
            return all(self._covers_command(item) for item in items)
        if self.arg in arguments.PATH_NAMES:
            paths = call.paths.get(self.arg, [])
            return len(paths) == len(items) and all(self._fits_path(p, call) for p in paths)
        return all(fnmatch.fnmatchcase(as_text(item), self.pattern) for item in items)

    def _covers_command(self, command: Any) -> bool:
        if not isinstance(command, str) or not command.strip():
            return False
        if arguments.is_plain(command):
            return fnmatch.fnmatchcase(command.strip(), self.pattern)
        # Only a rule that spells out this very command, with no wildcard, allows it.
        return self.pattern == glob.escape(command.strip())

    def catches(self, call: Subject) -> bool:
        """For an ask or deny rule: any item matches, in any spelling."""
        if not self.names(call.tool) or self.arg is None:
            return self.names(call.tool)
        texts = [text.strip() for item in call.items(self.arg) for text in _leaves(item)]
        if self.arg in arguments.COMMAND_NAMES:
            # A list may be several commands, or the words of one.
            texts = [
                form for text in [*texts, " ".join(texts)] for form in arguments.spellings(text)
            ]
        return any(self._fits_loosely(text) for text in texts) or any(
            self._fits_path(spelling, call, loosely=True)
            for path in call.paths.get(self.arg, [])
            for spelling in (path, path + os.sep)
        )

    def doubts(self, call: Subject) -> bool:
        """For an ask or deny rule: the call could be hiding a match."""
        if not self.names(call.tool) or self.arg is None:
            return False
        items = call.items(self.arg)
        if self.arg in arguments.PATH_NAMES:
            return len(call.paths.get(self.arg, [])) != len(items) or any(
                glob.has_magic(item) for item in items
            )
        if self.arg not in arguments.COMMAND_NAMES:
            return False
        commands = [item for name in arguments.COMMAND_NAMES for item in call.items(name)]
        return any(
            not arguments.is_plain(command)
            or any(map(self._fits_loosely, arguments.wrapped_commands(command)))
            for command in commands
        )

    def _fits_loosely(self, text: str) -> bool:
        return fnmatch.fnmatchcase(text.casefold(), self.pattern.casefold())

    def _fits_path(self, path: str, call: Subject, *, loosely: bool = False) -> bool:
        pattern = os.path.expanduser(self.pattern)
        if not (pattern.startswith("*") and (loosely or pattern.strip("*") == "")):
            pattern = os.path.normpath(os.path.join(glob.escape(call.folder), pattern))
        if loosely:
            return fnmatch.fnmatchcase(path.casefold(), pattern.casefold())
        return fnmatch.fnmatch(path, pattern)


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [text for item in inner for text in _leaves(item)]
    return [as_text(value)]


@functools.lru_cache(maxsize=4096)
def parse_rule(text: str) -> Rule:
    found = _RULE.fullmatch(text.strip()) if len(text) <= _LONGEST_RULE else None
    if not found or (found[2] and not found[3].strip()):
        raise MihariError(
            "{rule} is not a rule. Write TOOL or TOOL(ARG=GLOB), such as "
            "shell(command=git status*).",
            rule=repr(text[:200]),
        )
    tool, arg, pattern = found[1], found[2], (found[3] or "").strip()
    return Rule(f"{tool}({arg}={pattern})" if arg else tool, tool, arg, pattern)


def suggest_rule(tool: str, args: Any) -> str:
    """The rule to offer for a call: for a command, that exact command; else the tool."""
    for name in sorted(arguments.COMMAND_NAMES & set(args if isinstance(args, dict) else ())):
        first = args[name][0] if isinstance(args[name], list) and args[name] else args[name]
        return f"{tool}({name}={glob.escape(as_text(first).strip())})"
    return tool
