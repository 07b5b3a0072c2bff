"""`TOOL` and `TOOL(ARG=GLOB)`: reading a rule, and matching it against a call."""

import fnmatch
import functools
import glob
import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from mihari.guard import arguments, path_patterns
from mihari.session.display import as_text
from mihari.session.values import leaves
from mihari.words import MihariError

_RULE = re.compile(r"([\w.:/@*-]+)\s*(?:\(\s*([\w.-]+)\s*=(.*)\))?", re.DOTALL)
_TWO_RULES = re.compile(r"[^(]*\)[\s,;]*[\w*.-]+\s*\(\w+=")
_LONGEST_RULE = 100_000
_PARENT = re.compile(r"(?<![^\s/=])\.\.(?![^\s/])")
_HOST = re.compile(r"[\w*+.-]+://([^/?#]*)")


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

    def is_located(self, name: str) -> bool:
        """Whether each item of a path argument is known to be where the probe found it."""
        items = self.items(name)
        if len(self.paths.get(name, [])) != len(items):
            return False
        # The tool may read a relative path from a folder that the call itself names.
        moved = name not in arguments.FOLDER_NAMES and set(self.other_folders()) - {self.folder}
        return not moved or all(os.path.isabs(as_text(item)) for item in items)

    def other_folders(self) -> list[str]:
        return [path for name in arguments.FOLDER_NAMES for path in self.paths.get(name, [])]

    def commands(self) -> list[Any]:
        return [item for name in sorted(arguments.COMMAND_NAMES) for item in self.items(name)]


@dataclass(frozen=True)
class Rule:
    text: str
    tool: str
    arg: str | None
    pattern: str

    def names(self, tool: str) -> bool:
        return fnmatch.fnmatchcase(tool, self.tool)

    def restrains(self, tool: str) -> bool:
        """For an ask or deny rule: it names the tool, in any case."""
        return fnmatch.fnmatchcase(tool.lower(), self.tool.lower())

    def covers(self, call: Subject) -> bool:
        """For an allow rule: every item matches, beyond doubt."""
        if not self.names(call.tool) or self.arg is None:
            return self.names(call.tool)
        items = call.items(self.arg)
        if not items or any(isinstance(item, dict | list) for item in items):
            return False
        if self.arg in arguments.COMMAND_NAMES:
            return all(map(self._covers_command, call.commands()))
        if self.arg in arguments.PATH_NAMES:
            return call.is_located(self.arg) and path_patterns.holds(
                self.pattern, call.folder, list(map(as_text, items)), call.paths[self.arg]
            )
        return all(self._covers_text(as_text(item)) for item in items)

    def _covers_command(self, command: Any) -> bool:
        if not isinstance(command, str) or not command.strip():
            return False
        if self.pattern == glob.escape(command.strip(" \t\n")):
            return True  # It spells out this very command, with no wildcard.
        return arguments.is_plain(command) and self._covers_text(command.strip())

    def _covers_text(self, text: str) -> bool:
        """A wildcard neither leads out of a folder that the pattern names, nor spans a host."""
        pattern, path = _slashed(self.pattern), _slashed(unquote(arguments.unquoted(text)))
        if "/" in pattern and len(_PARENT.findall(path)) > len(_PARENT.findall(pattern)):
            return False
        if wanted := _HOST.match(self.pattern):
            host = found[1] if (found := _HOST.match(text)) else ""
            if not fnmatch.fnmatchcase(host, wanted[1]) or set(host) & set("@\\") - set(wanted[1]):
                return False
        return fnmatch.fnmatchcase(text, self.pattern)

    def catches(self, call: Subject) -> bool:
        """For an ask or deny rule: any item matches, in any spelling."""
        return self.restrains(call.tool) and (self.arg is None or self._found_in(self.arg, call))

    def _found_in(self, name: str, call: Subject) -> bool:
        texts = [as_text(value).strip() for _, value in leaves(call.items(name))]
        if texts and name in arguments.COMMAND_NAMES:
            # A list may be several commands, or the words of one.
            texts = [
                form for text in [*texts, " ".join(texts)] for form in arguments.spellings(text)
            ]
        if self._fits_loosely(texts):
            return True
        return name in arguments.PATH_NAMES and path_patterns.touches(
            arguments.unquoted(self.pattern), call.folder, [*texts, *call.paths.get(name, [])]
        )

    def doubts(self, call: Subject) -> bool:
        """For an ask or deny rule: the call could be hiding a match."""
        if not self.restrains(call.tool) or self.arg is None:
            return False
        if self.arg in arguments.PATH_NAMES:
            # The rule may have the argument's name wrong: `path` for `file_path`.
            names = [self.arg] if call.items(self.arg) else arguments.PATH_NAMES
            return any(self._doubts_paths(name, call) for name in names if call.items(name))
        if self.arg not in arguments.COMMAND_NAMES:
            return False
        if commands := call.commands():
            misnamed = any(self._found_in(name, call) for name in arguments.COMMAND_NAMES)
            return misnamed or any(map(self._doubts_command, commands)) or self._doubts_words(call)
        return "*" not in self.tool

    def _doubts_paths(self, name: str, call: Subject) -> bool:
        items, paths = call.items(name), call.paths.get(name, [])
        if not call.is_located(name) or not all(map(path_patterns.is_literal, items)):
            return True
        is_misnamed = name != self.arg and self._found_in(name, call)
        return is_misnamed or (
            arguments.sweeps(call.tool) and path_patterns.lies_in(self.pattern, call.folder, paths)
        )

    def _doubts_command(self, command: Any) -> bool:
        if not arguments.is_plain(command):
            return True
        program = arguments.program_of(self.pattern).rstrip("*")
        if glob.has_magic(command) and program in ("", arguments.program_of(command)):
            return True  # The shell may expand it to just what the rule is about.
        return self._fits_loosely(arguments.wrapped_commands(command, program))

    def _doubts_words(self, call: Subject) -> bool:
        """A list may be the words of one command."""
        return len(call.commands()) > 1 and self._doubts_command(" ".join(call.commands()))

    def _fits_loosely(self, texts: list[str]) -> bool:
        return path_patterns.any_fits(texts, self.pattern) or path_patterns.any_fits(
            map(_loosened, texts), _loosened(self.pattern)
        )


def _slashed(text: str) -> str:
    return text.replace(os.sep, "/")


def _loosened(text: str) -> str:
    return _slashed(arguments.folded(arguments.unquoted(text)))


@functools.lru_cache(maxsize=4096)
def parse_rule(text: str) -> Rule:
    if len(text) > _LONGEST_RULE:
        raise MihariError("The rule is longer than the limit of 100,000 characters.")
    found = _RULE.fullmatch(text.strip())
    if not found or (found[2] and not _is_pattern(found[3])):
        raise MihariError(
            "{rule} is not a rule. Write TOOL or TOOL(ARG=GLOB), such as "
            "shell(command=git status*).",
            rule=repr(text[:200]),
        )
    tool, arg, pattern = found[1], found[2], (found[3] or "").strip()
    return Rule(f"{tool}({arg}={pattern})" if arg else tool, tool, arg, pattern)


def _is_pattern(text: str) -> bool:
    return bool(text.strip()) and "\0" not in text and not _TWO_RULES.match(text)


def suggest_rule(tool: str, args: Any) -> str:
    """The rule to offer for a call: for a command, that exact command; else the tool."""
    call = Subject(glob.escape(tool), args, "")
    for name in sorted(arguments.COMMAND_NAMES):
        if isinstance(args, dict) and args.get(name) is not None:
            first = next(iter(call.items(name)), "")
            return f"{call.tool}({name}={glob.escape(as_text(first).strip())})"
    return call.tool
