"""`TOOL` and `TOOL(ARG=GLOB)`: reading a rule, and matching it against a call."""

import contextlib
import fnmatch
import functools
import glob
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from mihari.guard import commands, path_patterns, reach
from mihari.guard.subject import Subject
from mihari.render.display import as_text
from mihari.session.arguments import is_command, is_path, leaves
from mihari.session.question import Approval
from mihari.words import MihariError

_NOT_IN_A_NAME = r"(),;=\x00-\x1f"
_RULE = re.compile(
    rf"([^{_NOT_IN_A_NAME}]++)\s*+(?:\(\s*+([\w.-][\w. -]*+)\s*+=(.*)\))?", re.DOTALL
)
_TWO_RULES = re.compile(r"[^(]*\)[\s,;]*[\w*.-]+\s*\(\w+=")
_LONGEST_RULE = 100_000
_PARENT = re.compile(r"(?<![^\s/=])\.\.(?![^\s/])")
_HOST = re.compile(r"[\w*+.-]+://([^/?#]*)")


@dataclass(frozen=True)
class Rule:
    text: str
    tool: str
    arg: str | None
    pattern: str

    def names(self, tool: str) -> bool:
        return fnmatch.fnmatchcase(tool, self.tool)

    def names_in_any_case(self, tool: str) -> bool:
        """For an ask or deny rule: it names the tool, in any case."""
        return fnmatch.fnmatchcase(tool.lower(), self.tool.lower())

    def allows(self, call: Subject) -> bool:
        """For an allow rule: every item matches, beyond doubt."""
        if not self.names(call.tool) or self.arg is None:
            return self.names(call.tool)
        items = call.items(self.arg)
        if not items or any(isinstance(item, dict | list) for item in items):
            return False
        if is_command(self.arg):
            return all(map(self._allows_command, call.commands()))
        if is_path(self.arg):
            paths = [*call.resolved(self.arg), *call.listed(self.arg)]
            return call.is_located(self.arg) and path_patterns.holds(
                self.pattern, call.folder, list(map(as_text, items)), paths
            )
        return all(self._allows_text(as_text(item)) for item in items)

    def spells_out(self, call: Subject) -> bool:
        """For an allow rule: it covers the call with no wildcard in its pattern."""
        has_wildcard = glob.has_magic(re.sub(r"\[[*?[]]", "", self.pattern))
        return self.arg is not None and not has_wildcard and self.allows(call)

    def _allows_command(self, command: Any) -> bool:
        if not isinstance(command, str) or not command.strip():
            return False
        if self.pattern == glob.escape(command.strip(" \t\n")):
            return True  # It spells out this very command, with no wildcard.
        return commands.is_plain(command) and self._allows_text(command.strip())

    def _allows_text(self, text: str) -> bool:
        """Whether text fits, with no wildcard leaving the pattern's folder or spanning its host."""
        pattern, path = _slashed(self.pattern), _slashed(unquote(commands.unquoted(text)))
        if "/" in pattern and len(_PARENT.findall(path)) > len(_PARENT.findall(pattern)):
            return False
        if wanted := _HOST.match(self.pattern):
            host = found[1] if (found := _HOST.match(text)) else ""
            if not _is_host(host, wanted[1]):
                return False
        return fnmatch.fnmatchcase(text, self.pattern)

    def matches(self, call: Subject) -> bool:
        """For an ask or deny rule: any item matches, in any spelling."""
        return self.names_in_any_case(call.tool) and (
            self.arg is None or self._found_in(self.arg, call)
        )

    def _found_in(self, name: str, call: Subject) -> bool:
        texts = [as_text(value).strip() for _, value in leaves(call.items(name))]
        if texts and is_command(name):
            # A list may be several commands, or the words of one.
            texts = [
                form for text in [*texts, " ".join(texts)] for form in commands.spellings(text)
            ]
        if self._fits_loosely(texts):
            return True
        return is_path(name) and self._touches(
            call, [*texts, *call.resolved(name), *call.listed(name)]
        )

    def _touches(self, call: Subject, paths: list[str]) -> bool:
        return path_patterns.touches(commands.unquoted(self.pattern), call.folder, paths)

    def may_match(self, call: Subject) -> bool:
        """For an ask or deny rule: the call could be hiding a match."""
        if not self.names_in_any_case(call.tool) or self.arg is None:
            return False
        if is_path(self.arg):
            # The rule may have the argument's name wrong: `path` for `file_path`.
            names = [self.arg] if call.items(self.arg) else filter(is_path, call.names)
            return any(self._may_match_paths(name, call) for name in names) or self._is_mentioned(
                call
            )
        if not is_command(self.arg):
            return False
        if commands := call.commands():
            misnamed = any(self._found_in(name, call) for name in filter(is_command, call.names))
            return (
                misnamed
                or any(map(self._may_match_command, commands))
                or self._may_match_words(call)
            )
        return "*" not in self.tool

    def _may_match_paths(self, name: str, call: Subject) -> bool:
        if not call.is_located(name) or not all(map(path_patterns.is_literal, call.items(name))):
            return True
        return self._found_in(name, call) or self._is_in_folder(name, call)

    def _is_in_folder(self, name: str, call: Subject) -> bool:
        """Whether the argument names a folder that holds a match, or that is too large to tell."""
        if call.trait == "reads":
            return False
        if path_patterns.lies_in(self.pattern, call.folder, call.given_places(name)):
            return True
        if not glob.has_magic(self.pattern):
            return False
        inside = call.contents_of(name)
        is_anywhere = self.pattern.startswith("*")
        return (is_anywhere and len(inside) == reach.MOST_ENTRIES) or self._touches(call, inside)

    def _is_mentioned(self, call: Subject) -> bool:
        paths = [each.path for each in call.mentions]
        values = [each.path for each in call.mentions if each.is_whole_value]
        return bool(paths) and (
            self._touches(call, paths) or path_patterns.lies_in(self.pattern, call.folder, values)
        )

    def _may_match_command(self, command: Any) -> bool:
        if not commands.is_plain(command):
            return True
        program = commands.program_of(self.pattern).rstrip("*")
        if glob.has_magic(command) and program in ("", commands.program_of(command)):
            return True  # The shell may expand it to just what the rule is about.
        inner = commands.wrapped_commands(command, program) + commands.subcommands(command)
        return self._fits_loosely(inner)

    def _may_match_words(self, call: Subject) -> bool:
        """Whether a list may hide a match, read as the words of one command."""
        return len(call.commands()) > 1 and self._may_match_command(" ".join(call.commands()))

    def _fits_loosely(self, texts: list[str]) -> bool:
        return path_patterns.any_fits(texts, self.pattern) or path_patterns.any_fits(
            map(_loosened, texts), _loosened(self.pattern)
        )


def _is_host(host: str, pattern: str) -> bool:
    """Whether a host fits. `example.com*` takes a port, but not `example.com.other.test`."""
    if set(host) & set("@\\") - set(pattern):
        return False
    if re.search(r"\w\*+$", pattern):
        return any(fnmatch.fnmatchcase(host, pattern.rstrip("*") + end) for end in ("", ":*"))
    return fnmatch.fnmatchcase(host, pattern)


def _slashed(text: str) -> str:
    return text.replace(os.sep, "/")


def _loosened(text: str) -> str:
    return _slashed(commands.folded(commands.unquoted(text)))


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
    tool, arg, pattern = (part.strip() for part in found.groups(""))
    return Rule(f"{tool}({arg}={pattern})" if arg else tool, tool, arg or None, pattern)


def _is_pattern(text: str) -> bool:
    return bool(text.strip()) and "\0" not in text and not _TWO_RULES.match(text)


def suggest_rule(tool: str, args: Any) -> str:
    """The rule to offer for a call: for a command, that exact command; else the tool."""
    call, pattern = Subject(tool, args, ""), _tool_pattern(tool)
    for name in sorted(filter(is_command, call.names)):
        if args[name] is not None:
            first = next(iter(call.items(name)), "")
            return f"{pattern}({name}={glob.escape(as_text(first).strip())})"
    return pattern


def exact_rule(call: Subject, name: str) -> str | None:
    """The rule that spells out this argument's value, if one can."""
    value = as_text(next(iter(call.items(name)), ".")).strip()
    with contextlib.suppress(MihariError):
        rule = parse_rule(f"{_tool_pattern(call.tool)}({name}={glob.escape(value)})")
        return rule.text if rule.spells_out(call) else None
    return None


def offered_rule(question: Approval) -> str:
    """The allow rule that Trust and Always save for an approval."""
    if question.rule and not question.is_edited:
        return question.rule
    call = Subject(question.tool or "", question.shown_args, "")
    servers = [name for name in ("server_url", "url", "connector_id") if name in call.names]
    of_server = exact_rule(call, servers[0]) if question.is_offer and servers else None
    return of_server or suggest_rule(call.tool, call.args)


def _tool_pattern(tool: str) -> str:
    """A tool's name as a rule writes it, with `?` for a sign that a rule can't hold there."""
    return re.sub(rf"[{_NOT_IN_A_NAME}]|^\s|\s$", "?", glob.escape(tool))
