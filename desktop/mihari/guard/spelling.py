"""Finding rules with a misspelt name, which would otherwise silently match nothing."""

import dataclasses
import difflib
import fnmatch
import functools
import glob
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

from mihari.guard.rules import Rule, parse_rule
from mihari.guard.subject import Subject
from mihari.render.display import one_line
from mihari.session.arguments import is_command, is_path, name_key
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


def misspelt_rule(
    call: Subject,
    schema: dict[str, Any] | None,
    ask_and_deny: Iterable[str],
    tools: Collection[str],
) -> Words | None:
    """Why to ask, if an ask or deny rule might match this call but for a wrong name in it."""
    properties = (schema or {}).get("properties")
    taken = [*{**properties, **dict.fromkeys(call.names)}] if isinstance(properties, dict) else None
    for rule in map(parse_rule, ask_and_deny):
        if rule.names_in_any_case(call.tool):
            if taken is not None and _has_wrong_argument(rule, call, taken):
                return say(
                    "The rule {rule} may be meant for this call, but names another argument. "
                    "This tool takes: {names}",
                    rule=rule.text,
                    names=one_line(", ".join(taken), 400),
                )
        elif _just_misses(rule.tool, call.tool) and not any(map(rule.names_in_any_case, tools)):
            meant = dataclasses.replace(rule, tool=glob.escape(call.tool))
            if _may_match(meant, call) or _has_wrong_argument(meant, call, taken or call.names):
                return say(
                    "The rule {rule} names no tool of this agent, and may be meant for {tool}.",
                    rule=rule.text,
                    tool=call.tool,
                )
    return None


@functools.lru_cache(maxsize=4096)
def _just_misses(pattern: str, tool: str) -> bool:
    """Whether a name misses by case style, a typo, word order, or a word more or less."""
    written, real = _words(pattern), _words(tool)
    one, other = "".join(written), "".join(real)
    if "*" in pattern:
        stem = one.strip("*")
        ends = [other[: len(stem)], other[-len(stem) :]]
        return fnmatch.fnmatchcase(other, one) or bool(_nearest(stem, ends))
    shorter, longer = sorted(
        ({word.removesuffix("s") for word in each} for each in (written, real)), key=len
    )
    is_one_key_off = len(one) == len(other) and sum(map(str.__ne__, one, other)) == 1
    return (
        (bool(shorter) and shorter <= longer)
        or is_one_key_off
        or sorted(one) == sorted(other)
        or bool(_nearest(one, [other]))
    )


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:200]))
    return re.findall(r"[^\W_]+|\*", spaced.lower())


def _has_wrong_argument(rule: Rule, call: Subject, taken: Collection[str]) -> bool:
    if rule.arg is None or name_key(rule.arg) in map(name_key, taken):
        return False
    is_same_kind = next((test for test in (is_command, is_path) if test(rule.arg)), None)
    if is_same_kind:
        meant = list(filter(is_same_kind, call.names))
        if not any(map(is_same_kind, taken)) and "*" not in rule.tool:
            return bool(call.names)  # Whichever is meant, it can't be read as a path or a command.
    elif "*" in rule.tool:  # It is about the tools that have the argument.
        meant = [name for name in call.names if _nearest(name_key(rule.arg), [name_key(name)])]
    else:
        meant = call.names
    return any(_may_match(dataclasses.replace(rule, arg=name), call) for name in meant)


def _may_match(rule: Rule, call: Subject) -> bool:
    return rule.matches(call) or rule.may_match(call)


def _nearest(name: str, names: Iterable[str]) -> list[str]:
    return difflib.get_close_matches(name, names, n=1, cutoff=0.8)
