"""What a trial on a few tasks says about the whole batch."""

from pathlib import Path

from msgspec.structs import replace

from mihari.batch import preflight
from mihari.batch import records as b
from mihari.batch import store as batch_store
from mihari.batch.orders import Order, still_running
from mihari.batch.report import Report, read
from mihari.guard.rules import offered_rule
from mihari.render import display
from mihari.session import journal
from mihari.session.question import Approval
from mihari.session.records import Asked
from mihari.words import MihariError, tr


def warning() -> str:
    return tr("A trial is real: its tools run, and what they do is not undone.")


def keeping(order: Order, folder: Path) -> Order:
    """The whole batch, with the tasks that the trial in `folder` finished counted as done."""
    plan, tried = order.new, read(folder)
    assert plan
    if plan.trial_of:
        raise MihariError("Only a whole batch can keep a trial's tasks.")
    if tried.status == "running":
        raise still_running(folder)
    if not tried.counts["done"]:
        return order
    is_same_agent = tried.state.plan.session.agent.spec == plan.session.agent.spec
    prompts = [task.prompt for task in tried.tasks]
    if (
        not (tried.state.plan.trial_of and is_same_agent)
        or order.prompts[: len(prompts)] != prompts
    ):
        raise MihariError("{id} is not a trial of this agent and these tasks.", id=tried.id)
    kept = [
        b.Assigned(task.number, task.session.id, begun=True)
        for task in tried.tasks
        if task.session and task.status == "done"
    ]
    return replace(order, new=replace(plan, kept_from=tried.id), kept=kept)


def _approvals_asked(report: Report) -> list[Approval]:
    """The approvals that a trial asked for, from its journals."""
    root = batch_store.store_of(report.folder).root
    stuck = [task.session for task in report.tasks if task.status != "done" and task.session]
    records = (record for each in stuck for record in journal.Reader(root / each.id).read())
    asked = (record.question for record in records if isinstance(record, Asked))
    return [question for question in asked if isinstance(question, Approval)]


def rules_needed(report: Report) -> list[str]:
    return _rules_for(_approvals_asked(report))


def _rules_for(approvals: list[Approval]) -> list[str]:
    plain = (question for question in approvals if question.rule or not question.why)
    return list(dict.fromkeys(map(offered_rule, plain)))


def findings(report: Report, *, as_options: bool = False) -> list[str]:
    """What a trial showed, in sentences. With `as_options`, rules are spelt for a shell."""
    state, whole = report.state, report.state.plan.trial_of
    tried = [task.session for task in report.tasks if task.session]
    if not whole or not tried or report.status == "running":
        return []
    scale = whole / len(tried)
    tokens, cost = round(state.spending.tokens * scale), state.spending.known_cost * scale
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
    approvals = _approvals_asked(report)
    insisted = dict.fromkeys(str(each.why) for each in approvals if each.why and not each.rule)
    lines += [tr("No allow rule can skip this question: {why}", why=why) for why in insisted]
    if rules := _rules_for(approvals):
        spelt = preflight.allow_options(rules) if as_options else ", ".join(rules)
        lines.append(tr("Rules needed: {options}", options=spelt))
    if rules or insisted:
        lines.append(tr("A trial stops a task that asks, and withdraws its question."))
    else:
        lines.append(tr("These tasks needed no further rules."))
    if done := report.counts["done"]:
        lines.append(
            tr(
                "Tasks that really ran to their end: {count}. The whole batch runs them again, "
                "unless it keeps them.",
                count=done,
            )
        )
    return lines
