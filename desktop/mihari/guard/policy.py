"""From all the rules to one ruling on a call. The strictest wins, and doubt asks."""

import glob
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, Protocol

from mihari.guard.rules import Rule, Subject, parse_rule
from mihari.session.records import Trait
from mihari.words import Words, say

# A name earns no trust, but it may earn distrust: these can take a whole folder with them.
_SWEEPING = re.compile(
    r"delete|remove|move|rename|trash|clean|clear|wipe|purge|erase|copy|extract|unzip|sync|chmod"
    r"|(?<![a-z])(rm|rmdir|rmtree|mv|cp)(?![a-z])",
    re.IGNORECASE,
)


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
    if trait != "reads" and (path := _protected_path(call, protected)):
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


def could_run_unasked(tool: str, rule_sets: Sequence[RuleSet], trait: Trait = "") -> bool:
    """Whether any call of this tool could run with nobody there."""
    strict = _parsed([*each.ask, *each.deny] for each in rule_sets)
    if any(rule.names(tool) and rule.arg is None for rule in strict):
        return False
    return bool(trait) or any(rule.names(tool) for rule in _parsed(s.allow for s in rule_sets))


def _parsed(groups: Iterable[Sequence[str]]) -> list[Rule]:
    return [parse_rule(text) for group in groups for text in group]


def _by(rule: Rule) -> Words:
    return say("the rule {rule}", rule=rule.text)


def _all_paths(call: Subject) -> list[PurePath]:
    return [PurePath(path) for paths in call.paths.values() for path in paths]


def _protected_path(call: Subject, protected: Sequence[str]) -> str | None:
    for path in _all_paths(call):
        touched = PurePath(str(path).casefold())  # Some disks ignore case.
        for each in protected:
            guarded = PurePath(each.casefold())
            reach = [guarded, *guarded.parents] if _SWEEPING.search(call.tool) else [guarded]
            if touched.is_relative_to(guarded) or any(_means(touched, p) for p in reach):
                return each
    return None


def _means(path: PurePath, other: PurePath) -> bool:
    """A tool may expand wildcards itself."""
    return path == other or (glob.has_magic(str(path)) and other.match(str(path)))


def _only_reads_at_home(call: Subject) -> bool:
    paths = _all_paths(call)
    return bool(paths) and all(
        path.is_relative_to(call.folder)
        and not any(part.startswith(".") for part in path.relative_to(call.folder).parts)
        for path in paths
    )
