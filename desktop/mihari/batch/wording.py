"""A batch in words, the same in the window and in the terminal."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from mihari.batch.records import Terms
from mihari.batch.report import Report, Task
from mihari.render import display
from mihari.words import tr

if TYPE_CHECKING:  # It imports the supervisor, which the window's launch would wait for.
    from mihari.batch.preflight import Survey


def title(report: Report) -> str:
    plan = report.state.plan
    name = f"{plan.session.agent.name} · {Path(plan.file).name}"
    return display.one_line(tr("Trial: {name}", name=name) if plan.trial_of else name)


def status_word(report: Report) -> str:
    if report.status == "halted" and not report.counts["pending"]:
        return tr("Needs review")
    return display.status_word(report.status)


def task_status(task: Task) -> str:
    if task.session:
        return display.status_word(task.session.status, task.session.reason)
    return tr("Not begun") if task.status == "pending" else tr("Deleted")


def counts_line(report: Report) -> str:
    counts = report.counts
    parts = [
        (1, tr("{count} done", count=counts["done"])),
        (counts["waiting"], tr("{count} waiting", count=counts["waiting"])),
        (report.for_review, tr("{count} to review", count=report.for_review)),
        (report.under_way, tr("{count} running", count=report.under_way)),
        (counts["pending"], tr("{count} not begun", count=counts["pending"])),
        (counts["deleted"], tr("{count} deleted", count=counts["deleted"])),
    ]
    return " · ".join(text for count, text in parts if count)


def spending_line(report: Report) -> str:
    """What was spent of the budget that can run out: tokens, where the price is unknown."""
    state = report.state
    if state.cost is None:
        spent, budget = (
            display.count(state.spending.tokens),
            display.count(state.terms.budget_tokens),
        )
        parts = [
            tr(
                "{spent} of {budget} tokens",
                spent=display.roughly(spent, state.spending.estimated),
                budget=budget,
            )
        ]
    else:
        spent, budget = display.money(state.cost), display.money(state.terms.budget)
        parts = [
            tr(
                "{spent} of {budget}",
                spent=display.roughly(spent, state.spending.estimated),
                budget=budget,
            )
        ]
    if left := report.seconds_left():
        parts.append(tr("about {time} left", time=display.clock(left + 1)))
    return " · ".join(parts)


def budget_line(terms: Terms) -> str:
    return tr(
        "Budget for the whole batch: {cost} or {tokens} tokens, whichever comes first.",
        cost=display.money(terms.budget),
        tokens=display.count(terms.budget_tokens),
    )


def notice(report: Report) -> str:
    """Why no task is being started, if that needs saying."""
    state = report.state
    if report.has_runner and state.backed_off:
        when = time.strftime("%H:%M:%S", time.localtime(state.backed_off.until))
        return tr(
            "Tasks keep failing the same way, so the next one waits until {time}. {why}",
            time=when,
            why=state.backed_off.why,
        )
    if not report.can_resume:
        return ""
    if spent := state.spent():
        return tr("{why} Raise it to go on.", why=spent[1])
    if state.ended is None:
        return tr("The batch was cut off by a kill or a power cut. It can be resumed.")
    return str(state.ended.why or "")


def tools_line(found: "Survey | None") -> str:
    """Which tools run unasked, in a sentence. None stands for a script."""
    if found is None:
        return tr(
            "A script's tools are only known as it runs. A task that needs a person ends for "
            "review, as a script can't be parked."
        )
    if not found.asking:
        return tr("No tool would ask.")
    whole = [name for name in found.asking if name not in found.exceptions]
    tools = display.one_line(", ".join(whole), 2000)
    lines = [tr("These tools would ask, and a task that calls one waits: {tools}", tools=tools)]
    partly = [asking_tool(found, name) for name in found.exceptions]
    return "\n".join(lines + partly if whole else partly)


def asking_tool(found: "Survey", name: str) -> str:
    tool = display.one_line(name)
    if name not in found.exceptions:
        return tool
    rules = display.one_line(", ".join(found.exceptions[name]), 400)
    return tr("{tool} would ask, except for {rules}", tool=tool, rules=rules)
