"""A batch's results, as a table or as JSON."""

from typing import Any

from mihari.cli.output import print_json, summary_json, write
from mihari.session import display
from mihari.session.summary import Summary
from mihari.supervisor.batch import survey, trial, wording
from mihari.supervisor.batch.report import FOR_REVIEW, Report, Task
from mihari.words import tr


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
            f"mihari batches again {report.id} {chosen}  # " + tr("from the top, tools included"),
        ]
    if report.can_resume:
        spent = report.state.spent()
        more = {None: "", "cost": " --budget …", "tokens": " --budget-tokens …"}
        resume = f"mihari batches resume {report.id}{more[spent and spent[0]]}"
        if any(task.session and task.session.reason == "price" for task in report.tasks):
            resume += " --price IN/OUT"
        asking = report.state.ended.asking if report.state.ended else []
        steps.append(f"{resume} {survey.allow_options(asking)}".rstrip())
    return steps
