"""The timeline as lines on a terminal."""

from mihari.guard import budgets
from mihari.render import display
from mihari.render.context_change import summary_of
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.context_changes import ContextChange
from mihari.session.state import Call, Ending, Row, Session, Speech
from mihari.words import sentences, tr

Line = tuple[str, str | None]
"""Text, and its colour."""

_MARKS: dict[r.Outcome, tuple[str, str | None]] = {
    "pending": ("…", None),
    "ok": ("✓", "green"),
    "error": ("✗", "red"),
    "denied": ("⊘", "yellow"),
    "blocked": ("⊘", "yellow"),
    "cancelled": ("–", None),
    "unknown": ("?", "yellow"),
}


def speaker(depth: int, agent: str) -> str:
    return "  " * depth + (f"[{display.one_line(agent, 40)}] " if agent else "")


def lines_of(row: Row) -> list[Line]:
    match row:
        case Call():
            return [_call(row)]
        case Speech():
            colour = "bright_black" if row.reasoning else None
            return [(speaker(row.depth, row.agent) + row.text.strip(), colour)]
        case r.Prompted() | r.Told():
            return [(f"> {row.text}", "cyan")]
        case AskedQuestion():
            return [
                (f"? {display.one_line(str(row.question.text))} → {_outcome_text(row)}", "magenta")
            ]
        case r.Alarmed():
            return [("! " + sentences(row.why, tr("The agent was told.")), "yellow")]
        case r.Recovered():
            return [(tr("The agent is making progress again."), "green")]
        case r.Halted():
            return [(f"! {row.why}", "yellow")]
        case r.Paused():
            return [(tr("Paused") if row.on else tr("Resumed"), "cyan")]
        case ContextChange():
            return [(f"≠ {summary_of(row)}", "bright_black")]
        case r.Output():
            return [(row.text.rstrip("\n"), "bright_black")]
        case r.Notice():
            return [(f"! {row.text}", "yellow" if row.warning else None)]
        case Ending():
            return _ending(row)


def _call(call: Call) -> Line:
    mark, colour = _MARKS[call.outcome]
    if (remark := display.remark_on(call)) and call.outcome == "ok":
        mark, colour = "•", "yellow"
    parts = [display.one_line(call.tool, 80), display.brief_args(call.args, 100)]
    if call.repeat:
        parts.append(f"×{call.repeat + 1}")
    if call.outcome in ("ok", "error"):
        about = ", ".join(filter(None, [display.duration(call.seconds), remark]))
        parts.append(f"→ {display.one_line(call.result, 80)}  ({about})")
    else:
        by = f": {call.by}" if call.outcome in ("denied", "blocked") else ""
        parts.append(f"({display.outcome_word(call.outcome)}{by})")
    who = speaker(call.depth, call.agent)
    return f"{call.iteration:3} {who}{mark} {'  '.join(filter(None, parts))}", colour


def _outcome_text(asking: AskedQuestion) -> str:
    if answer := asking.answer:
        given = answer.verdict if answer.value is None else display.as_text(answer.value)
        return display.one_line(
            tr("{answer} (trusted)", answer=given) if answer.by == "trust" else given
        )
    return tr("withdrawn: {why}", why=asking.withdrawn) if asking.withdrawn else tr("Waiting")


def _ending(ending: Ending) -> list[Line]:
    record = ending.record
    lines: list[Line] = [(ending.unsaid_answer, None)] if ending.unsaid_answer else []
    if record.why and (record.status != "halted" or record.reason == "answer"):
        lines.append((f"! {record.why}", "yellow"))
    if problem := record.problem:
        lines += [(str(part), "red") for part in (problem.cause, problem.advice) if part]
    if cut_off := display.cut_off_line(ending):
        lines.append((cut_off, "yellow"))
    if record.status in ("done", "halted") or (ending.tally and record.status != "waiting"):
        lines.append((display.labelled_tally(ending.tally), None))
    return lines


def status_line(session: Session) -> str:
    return tr(
        "{status} · session {id} · {iterations}/{limit} iterations · {tokens} tokens · "
        "cost {cost} · {time}",
        status=display.status_word(session.status, session.reason),
        id=session.id,
        iterations=session.turn.iterations,
        limit=session.limit,
        tokens=display.roughly(display.count(session.spending.tokens), session.spending.estimated),
        cost=display.roughly(display.money(session.spending.cost), session.spending.estimated),
        time=display.clock(session.seconds),
    )


def next_steps(session: Session) -> list[str]:
    """The commands that take a resting session further."""
    steps = [
        f"mihari answer {session.id} {'TEXT' if question.wants_words else 'allow|deny'}"
        f" --question {question.id}"
        for question in session.questions
    ]
    if session.ending and session.ending.problem and session.ending.problem.details:
        steps.append(f"mihari show {session.id} --traceback")
    batch = session.header and session.header.batch
    if (
        batch
        and session.reason in ("tokens", "cost")
        and not budgets.spent(session, session.updated)
    ):
        steps.append(f"mihari batches resume {batch.id} --budget …")
    elif session.reason == "price":
        steps.append(f"mihari resume {session.id} --price IN/OUT")
    elif session.reason in ("tokens", "cost", "time"):
        steps.append(f"mihari resume {session.id} --max-{session.reason} …")
    elif session.status in ("halted", "stopped") or (
        session.status == "failed" and session.asked_questions
    ):
        steps.append(f"mihari resume {session.id}")
    return steps
