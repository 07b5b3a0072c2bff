"""Which of an agent's tools would ask, with nobody there to answer."""

import shlex
from collections.abc import Collection, Iterable

import msgspec

from mihari.agents import remembered
from mihari.guard import policy
from mihari.guard.spelling import misspelt_rule
from mihari.guard.subject import Subject
from mihari.session import records as r
from mihari.session.options import AgentRef, Options
from mihari.words import Words, say


class Survey(msgspec.Struct, frozen=True):
    asking: list[str]
    unasked: list[str]
    """Those of which some calls, at least, can run with nobody there."""
    exceptions: dict[str, list[str]] = {}
    """For a tool that is in both lists, the rules that cover those calls."""

    @property
    def is_hopeless(self) -> bool:
        return bool(self.asking) and not self.unasked

    def refusal(self) -> Words:
        return say(
            "Every tool would ask, so the tasks would only wait. Allow those that are safe to "
            "run with nobody there:\n  {options}\nOr add --anyway, and answer each task later.",
            options=allow_options(self.asking),
        )


def allow_options(rules: Iterable[str]) -> str:
    return " ".join(f"--allow {shlex.quote(rule)}" for rule in rules)


def of_tools(tools: Collection[r.ToolInfo], agent: AgentRef, options: Options) -> Survey:
    rule_sets: list[policy.RuleSet] = [options, remembered.load(agent.spec)]
    found, names = Survey([], []), [tool.name for tool in tools]
    whole_tools = [
        rule for each in rule_sets for rule in (*each.deny, *each.ask) if "(" not in rule
    ]
    for tool in tools:
        call = Subject(tool.name, {}, agent.folder)
        if tool.trait != "internal" and policy.judge(call, rule_sets).action != "deny":
            is_misspelt = misspelt_rule(call, None, whole_tools, names)
            can_run = policy.could_run_unasked(tool.name, rule_sets, tool.trait) and not is_misspelt
            (found.unasked if can_run else found.asking).append(tool.name)
            if (
                can_run
                and not tool.trait
                and (some := policy.only_allowed_by(tool.name, rule_sets))
            ):
                found.asking.append(tool.name)
                found.exceptions[tool.name] = list(dict.fromkeys(some))
    return found
