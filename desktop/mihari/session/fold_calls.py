"""The part of the fold that follows calls and questions through their lives."""

from mihari.session import records as r
from mihari.session.answers import AskedQuestion, Caller, PastAnswer, Request
from mihari.session.question import Approval, CodeQuestion, LimitQuestion
from mihari.session.state import Banner, Call, Session
from mihari.words import Words, say

_REPEATS_BEFORE_WARNING = 2


def requested(session: Session, record: r.CallRequested) -> None:
    if call := session.calls.get(record.id):
        if (call.args, record.args) == session.past.edit_of(call.request, but_call=call.id):
            call.original_args = call.args
        call.tool, call.args, call.earlier_args = record.tool, record.args, record.earlier_args
        return
    call = session.calls[record.id] = Call(
        id=record.id,
        turn=record.turn,
        tool=record.tool,
        args=record.args,
        key=record.key,
        agent=record.agent,
        parent=record.parent,
        owner=record.owner,
        depth=session.depth_in(record.parent, record.agent),
        iteration=session.turn_for(record.turn).iterations,
        at=record.at,
        cost_so_far=session.spending.known_cost,
        by_code=record.by_code,
        by_provider=record.by_provider,
        earlier_args=record.earlier_args,
    )
    call.earlier_result = session.past.result_of(call.request)
    session.add_row(call)
    if session.model_log and not record.by_code:
        session.model_log.add_to_reply(call, None, record.turn)


def started(session: Session, record: r.CallStarted) -> None:
    if call := session.calls.get(record.id):
        call.by = record.by
        call.running_since = record.at
        call.has_started = True
        drop_used_answers(session, call.id)


def refused(session: Session, record: r.CallRefused) -> None:
    if call := session.calls.get(record.id):
        call.outcome, call.by, call.result = record.outcome, record.by, record.message


def suspended(session: Session, record: r.CallSuspended) -> None:
    if call := session.calls.get(record.id):
        _stop_clock(call, record.at)


def ended(session: Session, record: r.CallEnded) -> None:
    call = session.calls.get(record.id)
    if call is None:
        return
    call.end, call.result = record, record.result
    call.repeat, call.related = record.repeat, record.related
    _stop_clock(call, record.at)
    _close(session, call, record.outcome)
    drop_used_answers(session, call.id)
    for asking in call.asked_questions if call.outcome == "denied" else ():
        question, answer = asking.question, asking.answer
        if isinstance(question, CodeQuestion) and answer and answer.trust == "agent":
            # Its code took the "t" for a no.
            session.trusted.discard((question.name, question.tool))
            session.trusted_tools.discard(question.tool)
    outranked = session.banner is not None and session.banner.step > 1
    excused = call.tool in session.options.not_loops
    if call.repeat >= _REPEATS_BEFORE_WARNING and not outranked and not excused:
        why = say(
            "{tool} was called {count} times with the same arguments and the same result.",
            tool=call.tool,
            count=call.repeat + 1,
        )
        session.banner = Banner(why, call.tool, (*call.related, call.id)[0], step=1)


def asked(session: Session, record: r.Asked) -> None:
    question = record.question
    if asking := session.asked_questions.get(question.id):
        asking.question = question
        return
    asking = session.asked_questions[question.id] = AskedQuestion(question, record.at)
    session.asked += 1
    if call := session.calls.get(question.call or ""):
        call.asked_questions += (asking,)
    if question.kind != "approval":
        session.add_row(asking)


def answered(session: Session, record: r.Answered) -> None:
    asking = session.asked_questions.get(record.question)
    if asking is None or not asking.is_open:
        return
    asking.answer = record
    question = asking.question
    if isinstance(question, CodeQuestion) and record.trust:
        session.trusted.add((question.name, question.tool))
        if record.trust == "agent" and question.gates:
            session.trusted_tools.add(question.tool)
    if question.is_chat_turn and isinstance(record.value, str):
        session.last_line = record.value
    if isinstance(question, LimitQuestion) and record.verdict == "allow" and not record.trust:
        session.turn_for(question.turn).extra += question.more
    if isinstance(question, Approval) and question.is_offer and record.by == "person":
        session.offers.append(asking)
    call = session.calls.get(question.call or "")
    if call and record.args is not None and call.original_args is None:
        call.original_args = question.args
    if record.by == "person":
        request = call.request if call else Request(Caller(question.within, question.agent), "", "")
        session.past.add_answer(PastAnswer(request, asking, record))


def withdrawn(session: Session, record: r.Withdrawn) -> None:
    _withdraw(session, record.question, record.why)


def drop_used_answers(session: Session, call_id: str | None) -> None:
    """Forget the answers about a call, or about no call, now that they have had their effect."""
    for asking in list(session.asked_questions.values()):
        if asking.question.call == call_id and asking.answer:
            del session.asked_questions[asking.question.id]


def close_open_work(
    session: Session, why: Words, *, keep_parkable: bool = False
) -> tuple[str, ...]:
    """Decide what became of everything in flight. Returns the tools that were cut off."""
    for asking in list(session.asked_questions.values()):
        if not (keep_parkable and asking.question.parkable):
            _withdraw(session, asking.question.id, why)
    held = [asking.question for asking in session.asked_questions.values()]
    resumable = {call for question in held for call in session.lineage(question.within)}
    cut_off = []
    for call in list(session.calls.values()):
        if call.outcome != "pending":
            _close(session, call, call.outcome)
        elif call.running_since is not None and call.id not in resumable:
            cut_off.append(call.tool)
            _close(session, call, "unknown")
        elif held and call.owner is not None and (not call.parent or call.parent in session.calls):
            _stop_clock(call, session.updated)
        else:
            _close(session, call, "cancelled")
    return tuple(cut_off)


def mark_open_calls_unknown(session: Session) -> None:
    """Close every open call as unknown, since a lost record may have said that it started."""
    for question in list(session.asked_questions):
        _withdraw(session, question, say("The journal is damaged after this question."))
    for call in session.calls.values():
        if call.outcome == "pending":
            call.outcome = "unknown"


def _withdraw(session: Session, question: str, why: Words) -> None:
    if asking := session.asked_questions.pop(question, None):
        asking.withdrawn = why if asking.is_open else None


def _stop_clock(call: Call, now: float) -> None:
    if call.running_since is not None:
        call.seconds += max(0.0, now - call.running_since)
        call.running_since = None


def _close(session: Session, call: Call, outcome: r.Outcome) -> None:
    _stop_clock(call, session.updated)
    call.outcome = outcome
    del session.calls[call.id]
    session.recent_calls.append(call)
    if call.has_started:
        session.past.add_result(call.request, call.result)
    never_ran = outcome == "ok" and not call.has_started
    _count(session.tally.setdefault("by_code" if never_ran else outcome, {}), call.tool)
    if call.asked_questions and call.ran_after_no:
        _count(session.tally.setdefault("after_no", {}), call.tool)


def _count(counts: dict[str, int], tool: str) -> None:
    counts[tool] = counts.get(tool, 0) + 1
