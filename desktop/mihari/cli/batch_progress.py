"""A batch as it happens: a bar on a terminal, and plain lines where the output is a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from mihari.cli.output import write
from mihari.session import display
from mihari.supervisor.batch import wording
from mihari.supervisor.batch.report import Report, Task

_AT_REST = ("waiting", "done", "halted", "failed", "stopped")


@contextlib.contextmanager
def showing(start: Report) -> Iterator[Callable[[Report], None]]:
    """Gives the function to call with each new report."""
    news = _News(start)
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
        bar.update(line, completed=report.settled, description=about)

    bar.start()
    try:
        yield show
    finally:
        with contextlib.suppress(OSError):
            bar.stop()


class _News:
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


def _log(news: _News, report: Report) -> None:
    stamp = time.strftime("%H:%M:%S")
    for task in news.tasks(report):
        gauge = f"[{report.settled}/{len(report.tasks)} · {wording.spending_line(report)}]"
        write(f"{stamp} {gauge} {_task_line(task)}", err=True)
    for notice in news.notices(report):
        write(f"{stamp} {notice}", err=True)


def _task_line(task: Task) -> str:
    parts = [f"#{task.number}", wording.task_status(task), display.one_line(task.prompt, 50)]
    return "  ".join([*parts, display.one_line(task.why, 120)]).rstrip()
