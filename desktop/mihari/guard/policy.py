"""From all the rules to one ruling on a call. The strictest wins, and doubt asks."""

import fnmatch
import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, Protocol

from mihari.guard import arguments
from mihari.guard.rules import Rule, Subject, parse_rule
from mihari.session.records import Trait
from mihari.words import Words, say


class RuleSet(Protocol):
    @property
    def allow(self) -> Sequence[str]: ...
    @property
    def ask(self) -> Sequence[str]: ...
    @property
    def deny(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Ruling:
    action: Literal["allow", "ask", "deny"]
    why: Words | None = None
    """None only where no rule speaks."""


def judge(
    call: Subject, rule_sets: Sequence[RuleSet], protected: Sequence[str] = (), trait: Trait = ""
) -> Ruling:
    """`protected` are resolved paths that no rule lets a tool change."""
    deny = _parsed(each.deny for each in rule_sets)
    ask = _parsed(each.ask for each in rule_sets)
    for rule in deny:
        if rule.catches(call):
            return Ruling("deny", _by(rule))
    for rule in ask:
        if rule.catches(call):
            return Ruling("ask", say("The rule {rule} says to ask.", rule=rule.text))
    for rule in deny + ask:
        if rule.doubts(call):
            why = say("This is not plain enough to check against {rule}.", rule=rule.text)
            return Ruling("ask", why)
    if call.paths and trait != "reads" and (path := _protected_path(call, protected)):
        why = say(
            "{path} belongs to Mihari or defines this agent, so no rule covers it.", path=path
        )
        return Ruling("ask", why)
    for rule in _parsed(each.allow for each in rule_sets):
        if rule.covers(call):
            return Ruling("allow", _by(rule))
    if trait == "internal":
        return Ruling("allow", say("the framework's own tool, which changes nothing"))
    if trait == "reads" and _only_reads_at_home(call):
        return Ruling("allow", say("reading inside the agent's folder"))
    return Ruling("ask")


def blanket_rule(tool: str, rule_sets: Sequence[RuleSet]) -> tuple[str, Rule] | None:
    """The strictest rule that is about every call of this tool, and its action."""
    for action in ("deny", "ask", "allow"):
        for rule in _parsed(getattr(each, action) for each in rule_sets):
            if rule.arg is None and (rule.names if action == "allow" else rule.restrains)(tool):
                return action, rule
    return None


def could_run_unasked(tool: str, rule_sets: Sequence[RuleSet], trait: Trait = "") -> bool:
    """Whether any call of this tool could run with nobody there."""
    blanket = blanket_rule(tool, rule_sets)
    if blanket and blanket[0] != "allow":
        return False
    return bool(trait) or any(rule.names(tool) for rule in _parsed(s.allow for s in rule_sets))


def only_allowed_by(tool: str, rule_sets: Sequence[RuleSet]) -> list[str]:
    """The rules that allow some calls of this tool, unless another allows them all."""
    rules = [rule for rule in _parsed(each.allow for each in rule_sets) if rule.names(tool)]
    return [rule.text for rule in rules] if all(rule.arg for rule in rules) else []


def _parsed(groups: Iterable[Sequence[str]]) -> list[Rule]:
    return [parse_rule(text) for group in groups for text in group]


def _by(rule: Rule) -> Words:
    return say("the rule {rule}", rule=rule.text)


def _all_paths(call: Subject) -> list[str]:
    return [path for paths in call.paths.values() for path in paths]


def _protected_path(call: Subject, protected: Sequence[str]) -> str | None:
    sweeps = arguments.sweeps(call.tool)
    elsewhere = [
        os.path.normpath(os.path.join(folder, str(item)))
        for folder in call.other_folders()
        for name in call.paths.keys() - arguments.FOLDER_NAMES
        for item in call.items(name)
    ]
    touched = [_parts(path) for path in (*_all_paths(call), *elsewhere)]
    for each in protected:
        guarded = _parts(each)
        if any(_reaches(path, guarded, sweeps) for path in touched):
            return each
    return None


def _parts(path: str) -> list[str]:
    """Not through `PurePath`, which is slow for a call with thousands of paths."""
    return os.path.normpath(arguments.folded_path(path)).rstrip(os.sep).split(os.sep)


def _reaches(path: Sequence[str], guarded: Sequence[str], sweeps: bool) -> bool:
    """Whether it is the guarded path or in it, or for a sweeping tool, around it."""
    for part, wanted in zip(path, guarded, strict=False):
        if part == "**":  # A tool may expand wildcards itself.
            return sweeps or fnmatch.fnmatchcase(guarded[-1], path[-1])
        if part != wanted and not (glob.has_magic(part) and fnmatch.fnmatchcase(wanted, part)):
            return False
    return sweeps or len(path) >= len(guarded)


def _only_reads_at_home(call: Subject) -> bool:
    paths = list(map(PurePath, _all_paths(call)))
    return bool(paths) and all(
        path.is_relative_to(call.folder)
        and not any(part.startswith(".") for part in path.relative_to(call.folder).parts)
        for path in paths
    )
