"""What a trial on a few tasks says about the whole batch."""

from mihari.guard.rules import suggest_rule
from mihari.session import display, journal
from mihari.session.records import Asked
from mihari.supervisor.batch import shelf, survey
from mihari.supervisor.batch.report import Report
from mihari.words import tr


def rules_needed(report: Report) -> list[str]:
    """From the journals: where a task could not be parked, its question is no longer open."""
    root = shelf.store_of(report.folder).root
    stuck = [task.session for task in report.tasks if task.status != "done" and task.session]
    records = (record for each in stuck for record in journal.Reader(root / each.id).read())
    asked = (record.question for record in records if isinstance(record, Asked))
    rules = (suggest_rule(q.tool, q.args) for q in asked if q.kind == "approval" and q.tool)
    return list(dict.fromkeys(rules))


def findings(report: Report) -> list[str]:
    state, whole = report.state, report.state.plan.trial_of
    tried = [task.session for task in report.tasks if task.session]
    if not whole or not tried or report.status == "running":
        return []
    scale = whole / len(tried)
    tokens, cost = round(state.tokens * scale), state.known_cost * scale
    lines = [
        tr(
            "Likely for all {count} tasks: {tokens} tokens, cost {cost}, and {time} with {jobs} "
            "at a time.",
            count=whole,
            tokens=display.count(tokens),
            cost=display.money(None if state.cost is None else cost),
            time=display.clock(sum(each.seconds for each in tried) * scale / state.terms.jobs),
            jobs=state.terms.jobs,
        )
    ]
    if not report.is_all_done:
        lines.append(tr("Not every task got to its end, so the true figures may differ."))
    if cost > state.terms.budget or tokens > state.terms.budget_tokens:
        lines.append(tr("That is more than the batch's budget."))
    if rules := rules_needed(report):
        lines.append(tr("Rules needed: {options}", options=survey.allow_options(rules)))
    else:
        lines.append(tr("These tasks needed no further rules."))
    return lines
