"""`branch`: a new session from an earlier point of another."""

from typing import Any

import click

from mihari import client
from mihari.cli.options import choice_options, foreign_option, json_option, no_wait_option
from mihari.cli.output import chosen_store, write
from mihari.cli.running import resume
from mihari.history import branch as branches
from mihari.history.branch import Points
from mihari.session.options import Choices
from mihari.session.origin import ForeignSessionError
from mihari.words import MihariError, sentences, tr

_NUMBER = click.IntRange(min=1)


@click.command()
@click.argument("id")
@click.argument("message", required=False)
@click.option("--before", metavar="N", type=_NUMBER, help="The first iteration to leave out.")
@click.option("--of-prompt", metavar="N", type=_NUMBER, help="Whose iteration.  [the latest]")
@click.option("--before-loop", is_flag=True, help="Go back to before the loop. Needs no MESSAGE.")
@choice_options
@no_wait_option
@foreign_option
@json_option
def branch(
    id: str,
    message: str | None,
    before: int | None,
    of_prompt: int | None,
    before_loop: bool,
    choices: Choices,
    **as_in_resume: Any,
) -> None:
    """Go on from an earlier iteration with a new MESSAGE, in a new session.

    The original stays as it is. What its tools have done is not undone.
    """
    if before_loop == bool(before) or (before_loop and of_prompt):
        raise click.UsageError(tr("Give --before N, or --before-loop."))
    points = Points(chosen_store().find(id))
    loop = points.session.banner
    if before:
        point = points.before_iteration(before, of_prompt)
    else:
        point = points.before_call(loop.first if loop else "")
        message = message or (branches.hint_for(loop) if loop else None)
    try:
        folder = client.branch(points, point, message, accept_foreign=as_in_resume["foreign"])
    except ForeignSessionError as error:
        raise MihariError("{why}\nTo branch it, add --foreign.", why=error.words) from None
    going_on = tr("Continuing from before iteration {number}.", number=point.iteration)
    write(sentences(going_on, branches.caveat()), err=True)
    context = click.get_current_context()
    context.invoke(resume, id=folder.name, prompt=message, **choices, **as_in_resume)
