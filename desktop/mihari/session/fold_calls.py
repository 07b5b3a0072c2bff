"""The part of the fold that follows calls and questions through their lives."""

from dataclasses import replace

from mihari.session import records as r
from mihari.session.state import Asking, Banner, Call, Session, Tries
from mihari.words import Words, say

_REPEATS_BEFORE_WARNING = 2
_TRIES_KEPT = 200


def requested(session: Session, record: r.CallRequested) -> None:
    if call := session.calls.get(record.id):
        if (call.args, record.args) == (call.earlier.original_args, call.earlier.edited_args):
            call.original_args = call.args
        call.tool, call.args, call.earlier_args = record.tool, record.args, record.earlier_args
        return
    _, earlier = session.tried.get((record.parent, record.key, record.tool), ("", Tries()))
    call = session.calls[record.id] = Call(
        id=record.id,
        task=record.task,
        tool=record.tool,
        args=record.args,
        key=record.key,
        agent=record.agent,
        parent=record.parent,
        owner=record.owner,
        depth=session.depth_in(record.parent, record.agent),
        iteration=session.task_for(record.task).iterations,
        at=record.at,
        cost_so_far=session.known_cost,
        by_code=record.by_code,
        earlier_args=record.earlier_args,
        earlier=earlier,
    )
    session.add_row(call)


def started(session: Session, record: r.CallStarted) -> None:
    if call := session.calls.get(record.id):
        call.by = record.by
        call.running_since = record.at
        call.has_started = True
        use_answers(session, call.id)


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
    use_answers(session, call.id)
    for asking in call.askings if call.outcome == "denied" else ():
        if asking.answer and asking.answer.trust == "agent":  # Its code took the "t" for a no.
            session.trusted.discard((asking.question.name, asking.question.tool))
            session.trusted_tools.discard(asking.question.tool)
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
    if asking := session.askings.get(question.id):
        asking.question = question
        return
    asking = session.askings[question.id] = Asking(question, record.at)
    session.asked += 1
    if call := session.calls.get(question.call or ""):
        call.askings += (asking,)
    if question.kind != "approval":
        session.add_row(asking)


def answered(session: Session, record: r.Answered) -> None:
    asking = session.askings.get(record.question)
    if asking is None or not asking.is_open:
        return
    asking.answer = record
    question = asking.question
    if record.trust:
        session.trusted.add((question.name, question.tool))
    if record.trust == "agent" and question.gates:
        session.trusted_tools.add(question.tool)
    call = session.calls.get(question.call or "")
    if call and record.args is not None and call.original_args is None:
        call.original_args = question.args
    if call and question.kind == "approval" and record.by == "person":
        _note_objection(session, replace(call, args=question.args), record)
    if question.call is None and question.kind in ("interrupt", "input") and asking.is_no:
        session.noes.add((question.within, question.agent))
    if question.kind == "limit" and record.verdict == "allow":
        session.task_for(question.task).extra += question.more


def _note_objection(session: Session, shown: Call, answer: r.Answered) -> None:
    if answer.verdict == "allow":
        approved = shown if answer.args is None else replace(shown, args=answer.args)
        session.objections = [each for each in session.objections if not each.is_like(approved)]
    if answer.verdict != "allow" or answer.args is not None:
        session.objections.append(shown)


def withdrawn(session: Session, record: r.Withdrawn) -> None:
    _withdraw(session, record.question, record.why)


def forget_tries(session: Session, turn: r.ModelStarted) -> None:
    """A provider may use the same ids in its next reply."""
    whose = turn.parent, turn.agent
    session.noes.discard(whose)
    for (parent, key, tool), (agent, _) in list(session.tried.items()):
        if (parent, agent) == whose:
            del session.tried[parent, key, tool]
    session.objections = [each for each in session.objections if (each.parent, each.agent) != whose]


def use_answers(session: Session, call_id: str | None) -> None:
    """Forget the answers about a call, or about no call, now that they have had their effect."""
    for asking in list(session.askings.values()):
        if asking.question.call == call_id and asking.answer:
            del session.askings[asking.question.id]


def settle(session: Session, why: Words, *, keep_parkable: bool = False) -> tuple[str, ...]:
    """Decide what became of everything in flight. Returns the tools that were cut off."""
    for asking in list(session.askings.values()):
        if not (keep_parkable and asking.question.parkable):
            _withdraw(session, asking.question.id, why)
    held = [asking.question for asking in session.askings.values()]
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


def doubt(session: Session) -> None:
    """A lost record may have said that a call started, so none that is open may run."""
    for question in list(session.askings):
        _withdraw(session, question, say("The journal is damaged after this question."))
    for call in session.calls.values():
        if call.outcome == "pending":
            call.outcome = "unknown"


def _withdraw(session: Session, question: str, why: Words) -> None:
    if asking := session.askings.pop(question, None):
        asking.withdrawn = why if asking.is_open else None


def _stop_clock(call: Call, now: float) -> None:
    if call.running_since is not None:
        call.seconds += max(0.0, now - call.running_since)
        call.running_since = None


def _close(session: Session, call: Call, outcome: r.Outcome) -> None:
    _stop_clock(call, session.updated)
    call.outcome = outcome
    del session.calls[call.id]
    if call.key and (call.has_started or outcome == "denied"):
        _note_try(session, call)
    _count(session.tally.setdefault(outcome, {}), call.tool)
    if call.askings and call.ran_after_no:
        _count(session.tally.setdefault("after_no", {}), call.tool)


def _count(counts: dict[str, int], tool: str) -> None:
    counts[tool] = counts.get(tool, 0) + 1


def _note_try(session: Session, call: Call) -> None:
    answered = tuple(each for each in call.askings if each.answer and each.answer.by == "person")
    result = call.result if call.has_started else call.earlier.result
    tries = replace(call.earlier, answered=answered + call.earlier.answered, result=result)
    if call.original_args is not None:
        tries = replace(tries, original_args=call.original_args, edited_args=call.args)
    session.tried[call.parent, call.key, call.tool] = call.agent, tries
    if len(session.tried) > _TRIES_KEPT:
        del session.tried[next(iter(session.tried))]
