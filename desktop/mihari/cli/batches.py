"""`batches`: the batches that have been started."""

import time
from pathlib import Path
from typing import Any

import click

from mihari.cli import batch_table
from mihari.cli.batch_options import batch_options
from mihari.cli.batch_running import run_here, take
from mihari.cli.options import force_option, json_option
from mihari.cli.output import chosen_store, padded, print_json, write
from mihari.session.options import Choices
from mihari.supervisor.batch import control, export, report, shelf, wording
from mihari.supervisor.batch.logbook import plan_of
from mihari.words import MihariError, tr


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def batches(context: click.Context, as_json: bool) -> None:
    """List, show, resume, stop or export batches."""
    if context.invoked_subcommand:
        return
    found = []
    for folder in shelf.folders(chosen_store()):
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
    folder = shelf.find(chosen_store(), id)
    if output:
        export.check_target(Path(output), plan_of(folder).file)
    return folder


@batches.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show a batch's tasks, those that need review first."""
    batch_table.show(report.read(_find(id)), as_json)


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
    write(batch_table.status_line(stopped), err=True)
    if as_json:
        print_json(export.summary_of(stopped))


@batches.command("export")
@click.argument("id")
@click.argument("file", type=click.Path(path_type=Path))
@force_option
def export_results(id: str, file: Path, force: bool) -> None:
    """Write a batch's results, with keys masked, to a .csv or .jsonl FILE."""
    export.save(report.read(_find(id)), file, force=force)
