"""The options of the commands that run a batch."""

import functools
import os
from collections.abc import Callable
from typing import Any

import click

from mihari.cli.options import Decorator, choice_options, gathered, json_option, parsed_by
from mihari.guard import limits
from mihari.supervisor.batch.orders import parse_jobs

_TERMS: dict[str, Decorator] = {
    "jobs": click.option(
        "--jobs", "-j", metavar="N", callback=parsed_by(parse_jobs), help="Tasks at a time.  [1]"
    ),
    "budget": click.option(
        "--budget",
        metavar="USD",
        callback=parsed_by(limits.parse_money),
        help="For the whole batch.  [10]",
    ),
    "budget_tokens": click.option(
        "--budget-tokens",
        metavar="N",
        callback=parsed_by(limits.parse_count),
        help="For the whole batch.  [20M]",
    ),
    "notify": click.option(
        "--notify",
        metavar="COMMAND",
        help="Run when a person is needed and at the end, with JSON on its standard input.",
    ),
    "anyway": click.option(
        "--anyway", is_flag=True, default=None, help="Run even if every tool would ask."
    ),
    "output": click.option(
        "--output",
        "-o",
        metavar="FILE",
        callback=parsed_by(os.path.abspath),
        help="At the end, write the results to this .csv or .jsonl file.",
    ),
}


def batch_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command takes `terms` (those that were given), `choices` and `as_json`."""

    @functools.wraps(command)
    def noting_budget(terms: dict[str, Any], **rest: Any) -> Any:
        return command(
            terms=terms | ({"has_own_budget": True} if "budget" in terms else {}), **rest
        )

    return gathered("terms", _TERMS)(choice_options(json_option(noting_budget)))
