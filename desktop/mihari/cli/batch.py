"""`batch` and `batches`. This process is the runner of a batch that they start or resume."""

import functools
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from mihari.batch import control, export, orders, preflight, report, trial, wording
from mihari.batch import store as batch_store
from mihari.batch.journal import plan_of
from mihari.batch.notify import Notifier
from mihari.batch.orders import Order, parse_jobs
from mihari.batch.records import Terms
from mihari.batch.runner import Runner
from mihari.batch.task_file import TaskFile
from mihari.cli import batch_output
from mihari.cli.options import (
    Decorator,
    WithAgentArguments,
    choice_options,
    force_option,
    gathered,
    json_option,
    parsed_by,
    python_option,
)
from mihari.cli.output import chosen_store, padded, print_json, write
from mihari.guard import limits
from mihari.guard.spelling import misspelt_tools
from mihari.session.options import Choices
from mihari.words import MihariError, Words, say, tr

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

NOT_ALL_DONE = 3


def batch_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command takes `terms` (those that were given), `choices` and `as_json`."""

    @functools.wraps(command)
    def noting_budget(terms: dict[str, Any], **rest: Any) -> Any:
        return command(
            terms=terms | ({"has_own_budget": True} if "budget" in terms else {}), **rest
        )

    return gathered("terms", _TERMS)(choice_options(json_option(noting_budget)))


def take(order: Order) -> Runner:
    return Runner(order, warn)


def run_here(runner: Runner, as_json: bool) -> NoReturn:
    start = runner.report
    terms = start.state.terms
    write(f"{wording.title(start)} · {start.id}", err=True, bold=True)
    write(
        tr("Tasks: {count}, {jobs} at a time.", count=len(start.tasks), jobs=terms.jobs), err=True
    )
    write(wording.budget_line(terms), err=True)
    if start.state.plan.trial_of:
        write(trial.warning(), err=True, fg="yellow")
    with batch_output.showing(start) as show:
        report = runner.run(show)
    try:
        # Before the last notice, whose command may want to send it on.
        if (written := export.deliver(report)) and str(written) != terms.output:
            warn(
                say(
                    "{file} was left as it is. The results are in {other}.",
                    file=terms.output,
                    other=str(written),
                )
            )
    finally:
        batch_output.show(report, as_json)
        runner.notifier.ended(report)
    sys.exit(0 if report.is_all_done else NOT_ALL_DONE)


def warn(warning: Words) -> None:
    write(str(warning), err=True, fg="yellow")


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
            from_shell=True,
            trial=tried or 0,
        )
        if keep:
            order = trial.keeping(order, batch_store.find(chosen_store(), keep))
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
    orders.refuse_duplicate(chosen_store(), plan)
    header = plan.session
    tools = preflight.load_tools(header, order.prompts[0])
    found = None if tools is None else preflight.of_tools(tools, header.agent, header.options)
    for doubt in misspelt_tools(header.options, set(), {tool.name for tool in tools or ()}):
        warn(doubt)
    if found and found.is_hopeless and not (plan.trial_of or order.began.terms.anyway):
        raise MihariError("{cause}", cause=found.refusal())
    write(wording.tools_line(found), err=True)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def batches(context: click.Context, as_json: bool) -> None:
    """List, show, resume, stop or export batches."""
    if context.invoked_subcommand:
        return
    found = []
    for folder in batch_store.folders(chosen_store()):
        try:
            found.append(report.read(folder))
        except MihariError as error:  # One damaged batch must not hide the others.
            write(str(error), err=True)
    found.sort(key=lambda each: each.state.plan.at, reverse=True)
    if as_json:
        print_json([export.summary_of(each) for each in found])
    elif not found:
        write(tr("No batches. Try: mihari batch demo:night"), err=True)
    else:
        for each in found:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.state.plan.at))
            status, about = wording.status_word(each), wording.counts_line(each)
            write(f"{each.id}  {when}  {padded(status, 14)}{wording.title(each)}  {about}")


def _find(id: str, output: str | None = None) -> Path:
    folder = batch_store.find(chosen_store(), id)
    if output:
        export.check_target(Path(output), plan_of(folder).file)
    return folder


@batches.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show a batch's tasks, those that need review first."""
    batch_output.show(report.read(_find(id)), as_json)


@batches.command()
@click.argument("id")
@batch_options
def resume(id: str, terms: dict[str, Any], choices: Choices, as_json: bool) -> None:
    """Go on with the tasks not yet begun."""
    runner = take(control.resume_order(_find(id, terms.get("output")), choices, **terms))
    if choices and runner.report.counts["waiting"]:
        only_new = tr(
            "These rules and limits are for the tasks not yet begun. "
            "To free those that wait, use `mihari rules` or `mihari set`."
        )
        write(only_new, err=True, fg="yellow")
    run_here(runner, as_json)


@batches.command()
@click.argument("id")
@click.argument("numbers", metavar="[TASK]...", nargs=-1, type=int)
@click.option("--review", is_flag=True, help="Every task that is halted, failed or stopped.")
@batch_options
def again(
    id: str,
    numbers: tuple[int, ...],
    review: bool,
    terms: dict[str, Any],
    choices: Choices,
    as_json: bool,
) -> None:
    """Run the tasks with these numbers again, each in a new session."""
    folder = _find(id, terms.get("output"))
    now = report.read(folder)
    if review:
        numbers += tuple(task.number for task in now.tasks if task.status in report.FOR_REVIEW)
    if not numbers:
        raise MihariError("No task is chosen. Give their numbers, or --review.")
    if now.has_runner and (terms or choices or as_json):
        raise MihariError("{id} is running, so it takes no options now.", id=now.id)
    order = control.resume_order(folder, choices, only_requeued=True, **terms)
    if not control.requeue(folder, numbers):
        run_here(take(order), as_json)
    write(tr("{id} is running, and will take them in turn.", id=now.id), err=True)


@batches.command()
@click.argument("id")
@click.option("--now", is_flag=True, help="Kill at once, with no time to clean up.")
@json_option
def stop(id: str, now: bool, as_json: bool) -> None:
    """Stop a batch, and withdraw its questions. Returns once nothing of it is left running."""
    folder = _find(id)
    control.stop(folder, now=now)
    stopped = report.read(folder)
    write(batch_output.status_line(stopped), err=True)
    if as_json:
        print_json(export.summary_of(stopped))


@batches.command("export")
@click.argument("id")
@click.argument("file", type=click.Path(path_type=Path))
@force_option
def export_results(id: str, file: Path, force: bool) -> None:
    """Write a batch's results, with keys masked, to a .csv or .jsonl FILE."""
    export.save(report.read(_find(id)), file, force=force)
