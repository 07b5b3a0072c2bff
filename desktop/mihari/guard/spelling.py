"""A rule with a misspelt name would do nothing, and say nothing."""

import difflib
from collections.abc import Collection, Iterable
from typing import Any

from mihari.guard.arguments import COMMAND_NAMES, PATH_NAMES
from mihari.guard.rules import Rule, Subject, parse_rule
from mihari.session.display import one_line
from mihari.session.options import Options
from mihari.words import Words, say


def misspelt_tools(options: Options, known_before: set[str], known: set[str]) -> list[Words]:
    """Names that fit no tool, but come close to one that has just been seen."""
    rules = [parse_rule(text).tool for text in (*options.allow, *options.ask, *options.deny)]
    named = {*rules, *options.max_repeat, options.final_tool or "*"} - known
    return [
        say("No tool is named {name}. Did you mean {tool}?", name=name, tool=tool)
        for name in sorted(named)
        if "*" not in name
        for tool in _nearest(name, known - known_before)
    ]


def misspelt_argument(
    call: Subject, schema: dict[str, Any] | None, restraints: Iterable[str]
) -> Words | None:
    """Why to ask, if an ask or deny rule for this tool could never match a call of it."""
    taken = (schema or {}).get("properties")
    if not taken or not isinstance(taken, dict) or (schema or {}).get("additionalProperties"):
        return None
    for rule in map(parse_rule, restraints):
        if rule.restrains(call.tool) and _misnames(rule, taken):
            return say(
                "The rule {rule} names an argument that this tool doesn't take. It takes: {names}",
                rule=rule.text,
                names=one_line(", ".join(taken), 400),
            )
    return None


def _misnames(rule: Rule, taken: Collection[str]) -> bool:
    if rule.arg is None or rule.arg in taken:
        return False
    kind = next((names for names in (COMMAND_NAMES, PATH_NAMES) if rule.arg in names), None)
    if "*" not in rule.tool:  # `Rule.doubts` checks a command or a path under its other names.
        return not kind or kind.isdisjoint(taken)
    # A rule for many tools is about those that have the argument.
    return not kind and bool(_nearest(rule.arg.lower(), [name.lower() for name in taken]))


def _nearest(name: str, names: Iterable[str]) -> list[str]:
    return difflib.get_close_matches(name, names, n=1, cutoff=0.8)
