"""`mihari rules`: the rules that are remembered for agents."""

import click

from mihari import client
from mihari.agents import moved, remembered
from mihari.agents.remembered import Remembered
from mihari.agents.resolve import resolve
from mihari.cli.options import json_option, rule_option
from mihari.cli.output import chosen_store, print_json
from mihari.render.parts import single_line
from mihari.words import MihariError, tr

_ACTIONS = ("deny", "ask", "allow")


@click.command()
@click.argument("agent", required=False)
@rule_option("--allow", "Remember to run such calls unasked.")
@rule_option("--ask", "Remember to ask about such calls.")
@rule_option("--deny", "Remember never to run such calls.")
@rule_option("--revoke", "Forget this rule.")
@click.option("--reset-limits", is_flag=True, help="Forget the limits that were raised for it.")
@json_option
def rules(
    agent: str | None, revoke: list[str], reset_limits: bool, as_json: bool, **add: list[str]
) -> None:
    """List, add and revoke an agent's remembered rules.

    With no AGENT, list those of every agent. A change reaches calls that already wait.
    """
    changes = bool(revoke) or any(add.values())
    if agent is None:
        if changes or reset_limits:
            raise MihariError("Name the agent whose rules should change.")
        _print([each for each in remembered.load_all() if _rules_of(each) or each.limits], as_json)
        return
    known = _find(agent)
    for rule in revoke:
        if rule not in {text for _, text in _rules_of(known)}:
            raise MihariError("{agent} has no rule {rule}.", agent=known.agent, rule=rule)
    if changes:
        revoked = dict.fromkeys(_ACTIONS, revoke)
        client.change_agent_rules(chosen_store(), known.agent, add, revoked).result()
    if reset_limits:
        remembered.change(known.agent, limits={})
    _print([remembered.load(known.agent)], as_json)


def _find(agent: str) -> Remembered:
    """The spec of an agent. One that is named as listed is found even if its file has gone."""
    is_listed = remembered.file_of(agent).exists()
    return remembered.load(agent) if is_listed else moved.follow(resolve(agent).agent.spec)


def _rules_of(known: Remembered) -> list[tuple[str, str]]:
    return [(action, rule) for action in _ACTIONS for rule in getattr(known, action)]


def _print(agents: list[Remembered], as_json: bool) -> None:
    if as_json:
        fields = ("agent", *_ACTIONS)
        print_json([{name: getattr(each, name) for name in fields} for each in agents])
        return
    for each in agents:
        click.echo(single_line(each.agent))
        for action, rule in _rules_of(each):
            click.echo(f"  {action:<5}  {single_line(rule)}")
        for name, value in each.limits.items():
            click.echo(f"  limit  {single_line(name)} = {value:,}")
    if not any(map(_rules_of, agents)):
        click.echo(tr("No rules are remembered."))
