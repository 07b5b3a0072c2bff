"""A rule with a misspelt tool does nothing, and says nothing."""

import difflib

from mihari.guard.rules import parse_rule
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
        for tool in difflib.get_close_matches(name, known - known_before, n=1, cutoff=0.8)
    ]
