"""From all the rules to one ruling on a call. The strictest wins, and a possible match asks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, Protocol

from mihari.guard.protected import protection_of
from mihari.guard.rules import Rule, parse_rule
from mihari.guard.subject import Subject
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
    """None only where no rule applies."""
    rule: str | None = None
    """The one allow rule that would spare this question, where a wider one would not."""


def judge(call: Subject, rule_sets: Sequence[RuleSet], protected: Sequence[str] = ()) -> Ruling:
    """Rule on a call. `protected` are resolved paths that no tool may reach unasked."""
    deny = _parsed(each.deny for each in rule_sets)
    ask = _parsed(each.ask for each in rule_sets)
    for rule in deny:
        if rule.matches(call):
            return Ruling("deny", _by(rule))
    for rule in ask:
        if rule.matches(call):
            return Ruling("ask", say("The rule {rule} says to ask.", rule=rule.text))
    for rule in deny + ask:
        if rule.may_match(call):
            why = say("This is too complex to check against {rule}.", rule=rule.text)
            return Ruling("ask", why)
    allow = _parsed(each.allow for each in rule_sets)
    if protection := protection_of(call, protected, allow):
        return Ruling("ask", protection.why, protection.rule)
    for rule in allow:
        if rule.allows(call):
            return Ruling("allow", _by(rule))
    if call.trait == "internal":
        return Ruling("allow", say("the framework's own tool, which changes nothing"))
    if call.trait == "reads" and _is_inside_agents_folder(call):
        return Ruling("allow", say("reading inside the agent's folder"))
    return Ruling("ask")


def blanket_rule(tool: str, rule_sets: Sequence[RuleSet]) -> tuple[str, Rule] | None:
    """The strictest rule that is about every call of this tool, and its action."""
    for action in ("deny", "ask", "allow"):
        for rule in _parsed(getattr(each, action) for each in rule_sets):
            if rule.arg is None and (rule.names if action == "allow" else rule.names_in_any_case)(
                tool
            ):
                return action, rule
    return None


def is_named_against(tool: str, rule_sets: Sequence[RuleSet]) -> bool:
    """Whether an ask or deny rule picks this tool out, and is not one about every tool."""
    rules = _parsed([*each.ask, *each.deny] for each in rule_sets)
    return any(rule.tool.strip("*") and rule.names_in_any_case(tool) for rule in rules)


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


def _is_inside_agents_folder(call: Subject) -> bool:
    paths = [PurePath(path) for each in call.paths.values() for path in each]
    return bool(paths) and all(
        path.is_relative_to(call.folder)
        and not any(part.startswith(".") for part in path.relative_to(call.folder).parts)
        for path in paths
    )
