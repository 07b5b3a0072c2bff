"""The options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from mihari.guard import limits
from mihari.guard.rules import parse_rule
from mihari.words import MihariError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_NOT_GIVEN: tuple[object, ...] = (None, (), [], {})


class WithAgentArguments(click.Command):
    """What follows `--` is the agent's, even where no prompt stands before it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["agent_args"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGS]"]


def parsed_by(parse: Callable[[str], Any]) -> Callable[[Any, Any, Any], Any]:
    """A click callback that names the option in a parser's error."""

    def callback(_context: Any, _option: Any, given: Any) -> Any:
        try:
            if isinstance(given, tuple):
                return [parse(each) for each in given]
            return None if given is None else parse(given)
        except MihariError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def _option(name: str, metavar: str, parse: Callable[[str], Any], help: str) -> Decorator:
    return click.option(name, metavar=metavar, callback=parsed_by(parse), help=help)


def rule_option(name: str, help: str) -> Decorator:
    check = parsed_by(lambda text: parse_rule(text).text)
    return click.option(name, metavar="RULE", multiple=True, callback=check, help=help)


def gathered(name: str, options: dict[str, Decorator]) -> Decorator:
    """Add several options. The command takes those that were given as one argument."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(**given: Any) -> Any:
            values = {key: given.pop(key) for key in options}
            chosen = {key: value for key, value in values.items() if value not in _NOT_GIVEN}
            return command(**{name: chosen}, **given)

        gathering: Callable[..., Any] = gather
        for add_option in reversed(options.values()):
            gathering = add_option(gathering)
        return gathering

    return decorate


json_option: Decorator = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
no_wait_option: Decorator = click.option(
    "--no-wait", is_flag=True, help="At a question, park the session and exit."
)
force_option: Decorator = click.option("--force", is_flag=True, help="Replace FILE if it is there.")
foreign_option: Decorator = click.option(
    "--foreign", is_flag=True, help="Go on even if someone else made the session."
)
python_option: Decorator = click.option(
    "--python", metavar="PATH", help="The interpreter that runs the agent."
)
max_repeat_option: Decorator = click.option(
    "--max-repeat",
    metavar="TOOL=N",
    multiple=True,
    callback=lambda *given: dict(parsed_by(limits.parse_max_repeat)(*given)),
    help="Run the same call of TOOL at most N times.",
)

_CHOICES: dict[str, Decorator] = {
    "allow": rule_option("--allow", "Run such calls unasked."),
    "ask": rule_option("--ask", "Always ask about such calls."),
    "deny": rule_option("--deny", "Never run such calls."),
    "max_iterations": _option(
        "--max-iterations", "N", limits.parse_count, "Model calls for each prompt.  [25]"
    ),
    "max_tokens": _option("--max-tokens", "N", limits.parse_count, "For the session.  [5M]"),
    "max_cost": _option("--max-cost", "USD", limits.parse_money, "For the session.  [5]"),
    "max_time": _option(
        "--max-time", "90s|30m|8h", limits.parse_duration, "Working time for the session.  [8h]"
    ),
    "max_repeat": max_repeat_option,
    "price": _option(
        "--price", "IN/OUT", limits.parse_price, "US dollars for a million tokens, as in 3/15."
    ),
    "final_tool": click.option(
        "--final-tool", metavar="TOOL", help="The tool through which the agent gives its answer."
    ),
    "grace": _option(
        "--grace", "TIME", limits.parse_duration, "Time to clean up after Stop.  [70ms]"
    ),
}

choice_options = gathered("choices", _CHOICES)
"""The rules and limits."""
