"""`batch`: a new batch, checked and then run in this process."""

from pathlib import Path
from typing import Any

import click

from mihari.cli.batch_options import batch_options
from mihari.cli.batch_running import run_here, take, warn
from mihari.cli.options import WithAgentArguments, parsed_by, python_option
from mihari.cli.output import chosen_store, write
from mihari.guard import limits
from mihari.guard.spelling import misspelt_tools
from mihari.session.options import Choices
from mihari.supervisor.batch import claim, dry_run, export, orders, shelf, survey, trial, wording
from mihari.supervisor.batch.notify import Notifier
from mihari.supervisor.batch.orders import Order
from mihari.supervisor.batch.records import Terms
from mihari.supervisor.batch.taskfile import TaskFile
from mihari.words import MihariError, tr


@click.command(cls=WithAgentArguments)
@click.argument("agent")
@click.argument("tasks", required=False, type=click.Path(path_type=Path))
@click.option("--prompt", default="", metavar="TEMPLATE", help='As in "Look up {order}".')
@click.option("--encoding", default="utf-8", metavar="NAME", help="Of TASKS, as in cp932.")
@click.option(
    "--try",
    "tried",
    metavar="N",
    callback=parsed_by(limits.parse_count),
    help="Run only the first N tasks, and report the rules needed and the likely cost.",
)
@click.option("--keep", metavar="TRIAL", help="Don't run again the tasks that this trial finished.")
@batch_options
@python_option
def batch(
    agent: str,
    tasks: Path | None,
    prompt: str,
    encoding: str,
    tried: int | None,
    keep: str | None,
    terms: dict[str, Any],
    choices: Choices,
    python: str | None,
    as_json: bool,
) -> None:
    """Run many tasks, each in a session of its own.

    TASKS has a prompt on each line, or is CSV or JSON Lines with a prompt column or a --prompt
    template. Rules and limits apply to each task. Try: mihari batch demo:night
    """
    if tasks:
        file = TaskFile(tasks, prompt, encoding, from_options=True)
    elif agent == orders.DEMO:
        file, terms = orders.demo_tasks(), {"jobs": orders.DEMO_JOBS} | terms
    else:
        raise click.UsageError(tr("Name the file of tasks."))
    try:
        order = orders.new_batch(
            chosen_store(),
            agent,
            file,
            Terms(**terms),
            args=click.get_current_context().meta["agent_args"],
            choices=choices,
            python=python,
            folder=Path.cwd(),
            trial=tried or 0,
        )
        if keep:
            order = trial.keeping(order, shelf.find(chosen_store(), keep))
        _check(order)
        runner = take(order)
    except MihariError as error:
        Notifier(terms.get("notify", ""), warn).refused(error)
        raise
    run_here(runner, as_json)


def _check(order: Order) -> None:
    plan = order.new
    assert plan
    if output := order.began.terms.output:
        export.check_target(Path(output), plan.file)
    claim.refuse_twin(chosen_store(), plan)
    header = plan.session
    tools = dry_run.load_tools(header, order.prompts[0])
    found = None if tools is None else survey.of_tools(tools, header.agent, header.options)
    for doubt in misspelt_tools(header.options, set(), {tool.name for tool in tools or ()}):
        warn(doubt)
    if found and found.is_hopeless and not (plan.trial_of or order.began.terms.anyway):
        raise MihariError("{cause}", cause=found.refusal())
    write(wording.tools_line(found), err=True)
