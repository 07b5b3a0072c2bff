"""A rule with a misspelt name would do nothing, and say nothing."""

import dataclasses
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
    """Why to ask, if an ask or deny rule might match this call but for its argument's name."""
    taken = (schema or {}).get("properties")
    if not isinstance(taken, dict) or not isinstance(call.args, dict):
        return None
    taken = taken | call.args
    for rule in map(parse_rule, restraints):
        if rule.restrains(call.tool) and _might_match(rule, call, taken):
            return say(
                "The rule {rule} may be meant for this call, but names another argument. "
                "This tool takes: {names}",
                rule=rule.text,
                names=one_line(", ".join(taken), 400),
            )
    return None


def _might_match(rule: Rule, call: Subject, taken: Collection[str]) -> bool:
    if rule.arg is None or rule.arg in taken:
        return False
    kind = next((names for names in (COMMAND_NAMES, PATH_NAMES) if rule.arg in names), None)
    if kind:
        meant = [name for name in call.args if name in kind]
        if kind.isdisjoint(taken) and "*" not in rule.tool:
            return bool(call.args)  # Whichever is meant, it can't be read as a path or a command.
    elif "*" in rule.tool:  # It is about the tools that have the argument.
        meant = [name for name in call.args if _nearest(rule.arg.lower(), [name.lower()])]
    else:
        meant = list(call.args)
    renamed = (dataclasses.replace(rule, arg=name) for name in meant)
    return any(each.catches(call) or each.doubts(call) for each in renamed)


def _nearest(name: str, names: Iterable[str]) -> list[str]:
    return difflib.get_close_matches(name, names, n=1, cutoff=0.8)
