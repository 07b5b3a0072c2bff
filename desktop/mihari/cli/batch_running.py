"""This process as a batch's runner, for `batch`, `batches resume` and `batches again`."""

import sys
from typing import NoReturn

from mihari.cli import batch_progress, batch_table
from mihari.cli.output import write
from mihari.supervisor.batch import export, trial, wording
from mihari.supervisor.batch.orders import Order
from mihari.supervisor.batch.runner import Runner
from mihari.words import Words, say, tr

NOT_ALL_DONE = 3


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
    with batch_progress.showing(start) as show:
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
        batch_table.show(report, as_json)
        runner.notifier.ended(report)
    sys.exit(0 if report.is_all_done else NOT_ALL_DONE)


def warn(warning: Words) -> None:
    write(str(warning), err=True, fg="yellow")
