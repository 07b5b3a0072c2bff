"""A batch on the terminal: its progress, and its results as a table or as JSON."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from mihari.batch import preflight, trial, wording
from mihari.batch.report import FOR_REVIEW, Report, Task
from mihari.cli.output import print_json, summary_json, write
from mihari.render import display
from mihari.session.summary import Summary
from mihari.words import tr

_AT_REST = ("waiting", "done", "halted", "failed", "stopped")


def show(report: Report, as_json: bool) -> None:
    """The results on standard output, and what is said of them on standard error."""
    if as_json:
        print_json([_task_json(report, task) for task in report.tasks])
    else:
        write(_table([task for task in report.review_first() if task.status != "pending"]))
    write(status_line(report), err=True, bold=True)
    for line in filter(None, [wording.notice(report), *trial.findings(report, as_options=True)]):
        write(line, err=True)
    for step in _next_steps(report):
        write(f"  {step}", err=True)


def status_line(report: Report) -> str:
    counts, spending = wording.counts_line(report), wording.spending_line(report)
    return " · ".join([wording.status_word(report), report.id, counts, spending])


def _task_json(report: Report, task: Task) -> dict[str, Any]:
    own = {"task": task.number, "batch": report.id}
    if task.session:
        return summary_json(task.session) | own
    blank = Summary("", "stopped", agent=report.state.plan.session.agent.spec, prompt=task.prompt)
    return summary_json(blank) | own | {"id": None, "status": task.status, "created": None}


def _table(tasks: list[Task]) -> str:
    from rich.cells import cell_len, set_cell_size

    head = ["#", tr("Session"), tr("Status"), tr("Iterations"), tr("Cost"), tr("Task")]
    rows = [[*head, tr("Reason or answer")], *map(_cells, tasks)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)


def _cells(task: Task) -> list[str]:
    session = task.session or Summary("", "stopped")
    return [
        str(task.number),
        session.id,
        wording.task_status(task),
        str(session.iterations),
        "-"
        if session.cost is None
        else display.roughly(display.money(session.cost), session.estimated),
        display.one_line(task.prompt, 36),
        display.one_line(task.why or session.answer or "", 70),
    ]


def _next_steps(report: Report) -> list[str]:
    steps = []
    if report.state.plan.trial_of and report.counts["done"]:
        steps.append(f"mihari batch … --keep {report.id}")
    if report.counts["waiting"]:
        steps += ["mihari answer SESSION allow|deny|TEXT", "mihari rules AGENT --allow RULE"]
    if numbers := [str(task.number) for task in report.tasks if task.status in FOR_REVIEW]:
        chosen = " ".join(numbers) if len(numbers) <= 8 else "--review"
        steps += [
            "mihari show SESSION",
            "mihari resume SESSION  # " + tr("from where it ended"),
            f"mihari batches again {report.id} {chosen}  # "
            + tr("from the beginning, tools included"),
        ]
    if report.can_resume:
        spent = report.state.spent()
        more = {None: "", "cost": " --budget …", "tokens": " --budget-tokens …"}
        resume = f"mihari batches resume {report.id}{more[spent and spent[0]]}"
        if any(task.session and task.session.reason == "price" for task in report.tasks):
            resume += " --price IN/OUT"
        asking = report.state.ended.asking if report.state.ended else []
        steps.append(f"{resume} {preflight.allow_options(asking)}".rstrip())
    return steps


@contextlib.contextmanager
def showing(start: Report) -> Iterator[Callable[[Report], None]]:
    """Gives the function to call with each new report."""
    news = _Updates(start)
    if not sys.stderr.isatty():
        yield lambda report: _log(news, report)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    bar = Progress(
        BarColumn(20),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
    line = bar.add_task("", total=len(start.tasks))

    def show(report: Report) -> None:
        said = [_task_line(task) for task in news.tasks(report) if task.status != "done"]
        with contextlib.suppress(OSError):  # The terminal may have been closed.
            for text in said + news.notices(report):
                bar.console.out(display.visible(text), style="yellow", highlight=False)
        about = f"{wording.counts_line(report)} · {wording.spending_line(report)}"
        bar.update(line, completed=report.at_rest, description=about)

    bar.start()
    try:
        yield show
    finally:
        with contextlib.suppress(OSError):
            bar.stop()


class _Updates:
    """Tells what has not been said yet."""

    def __init__(self, start: Report) -> None:
        self._statuses = {task.number: task.status for task in start.tasks}
        self._notice = ""

    def tasks(self, report: Report) -> list[Task]:
        changed = [task for task in report.tasks if self._statuses[task.number] != task.status]
        self._statuses.update((task.number, task.status) for task in changed)
        return [task for task in changed if task.status in _AT_REST]

    def notices(self, report: Report) -> list[str]:
        before, self._notice = self._notice, wording.notice(report)
        return [self._notice] if self._notice not in ("", before) else []


def _log(news: _Updates, report: Report) -> None:
    stamp = time.strftime("%H:%M:%S")
    for task in news.tasks(report):
        gauge = f"[{report.at_rest}/{len(report.tasks)} · {wording.spending_line(report)}]"
        write(f"{stamp} {gauge} {_task_line(task)}", err=True)
    for notice in news.notices(report):
        write(f"{stamp} {notice}", err=True)


def _task_line(task: Task) -> str:
    parts = [f"#{task.number}", wording.task_status(task), display.one_line(task.prompt, 50)]
    return "  ".join([*parts, display.one_line(task.why, 120)]).rstrip()
