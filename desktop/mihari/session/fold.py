"""The one pure fold from records to a session's state."""

import textwrap
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import msgspec

from mihari.session import fold_calls as calls
from mihari.session import records as r
from mihari.session.answers import Caller, PastAnswers
from mihari.session.model_log import ModelCall
from mihari.session.state import Banner, Coverage, Ending, Session, Speech, Turn
from mihari.words import say

CRASH = r.RunEnded(
    "failed",
    "crash",
    why=say("Mihari's supervisor ended unexpectedly. It was killed, or the power failed."),
)
"""Stands for the last record of a run whose supervisor died."""

_RECENT_TURNS = 1000


def apply(session: Session, record: r.Record | r.Damaged) -> None:
    if record.at > session.updated:
        if session.working:
            asleep = record.seconds if isinstance(record, r.Slept) else 0.0
            session.seconds += max(0.0, record.at - session.updated - asleep)
        session.updated = record.at
    _STEPS[type(record)](session, record)


def _header(session: Session, record: r.Header) -> None:
    if session.header:
        return
    session.header = record
    session.agent = record.agent
    session.options = record.options
    session.coverage.restorable = not record.agent.script
    session.created = record.at
    session.live = True


def _configured(session: Session, record: r.Configured) -> None:
    session.options = record.options
    if record.python and record.python != session.agent.python:
        session.agent = msgspec.structs.replace(
            session.agent, python=record.python, python_from="given"
        )
    if session.banner and session.banner.tool in record.options.not_loops:
        session.banner = None


def _relocated(session: Session, record: r.Relocated) -> None:
    session.agent = record.agent
    text = say("The agent has moved to {path}.", path=record.agent.spec)
    session.add_row(r.Notice(text, at=record.at))


def _renamed(session: Session, record: r.Renamed) -> None:
    session.title = record.title


def _run_started(session: Session, record: r.RunStarted) -> None:
    session.live = True
    session.runs += 1
    session.run = record
    session.ending = None
    restorable = session.coverage.restorable
    session.coverage = Coverage(restorable=restorable, stop_is_certain=record.stop_is_certain)
    if not restorable:
        session.trusted.clear()
        session.trusted_tools.clear()
        _start_afresh(session)
    elif not (
        session.prompt_delivered or session.asked_questions
    ):  # The same turn goes on, no new one.
        session.halt = session.turn.halt = session.banner = None


def _start_afresh(session: Session) -> None:
    session.tally = {}
    session.halt = None


def _loaded(session: Session, record: r.Loaded) -> None:
    session.coverage.gates_tools |= record.gates_tools
    session.coverage.may_miss_calls |= not record.gates_tools
    session.coverage.gates_models |= record.gates_models
    session.coverage.restorable &= not record.runs_own_loop
    session.tools.update((tool.name, tool) for tool in record.tools)


def _prompted(session: Session, record: r.Prompted) -> None:
    if record.by == "line" and (turn := session.turns.get(record.id)):
        session.turn = session.turns[record.id] = Turn(turn.id, turn.text)
        session.banner = None
        _add_prompt_row(session, record)
        return
    if record.by != "script":
        calls.close_open_work(session, say("A new prompt took its place."))
        _start_afresh(session)
        session.prompt_delivered = False
    if record.by != "continue":
        session.past = PastAnswers()
    if record.by == "person":
        session.last_prompt = record.text
        session.unheard.clear()  # Or an old order would reach the model after the new one.
    session.prompt = session.prompt or record.text
    session.turn = session.turns[record.id] = Turn(record.id, record.text)
    if len(session.turns) > _RECENT_TURNS:
        del session.turns[next(iter(session.turns))]
    session.banner = None
    _add_prompt_row(session, record)


def _add_prompt_row(session: Session, record: r.Prompted) -> None:
    """A script that hands on the line that it has just read makes no second row."""
    line, session.last_line = session.last_line, None
    if record.by == "person" or line is None or line.strip() != record.text.strip():
        session.add_row(record)


def _told(session: Session, record: r.Told) -> None:
    session.unheard.append(record.text)
    session.add_row(record)


def _message_read(session: Session, record: r.MessageRead) -> None:
    session.last_line = session.unheard.pop(0) if session.unheard else None


def _model_started(session: Session, record: r.ModelStarted) -> None:
    turn = session.turn_for(record.turn)
    turn.iterations += not record.is_retry
    turn.ceiling = record.ceiling or turn.ceiling
    turn.had_last_call = turn.had_last_call or record.last
    turn.guidance.pop(record.agent, None)
    if record.parent is None:
        session.unheard.clear()
    session.prompt_delivered = True
    depth = session.depth_in(record.parent, record.agent)
    call = session.model_calls[record.id] = ModelCall(record, depth, turn.iterations)
    if session.model_log:
        session.model_log.add(call, len(session.rows or ()))
    if record.parent is None:
        session.model, session.last_line = record.model, None
    calls.drop_used_answers(session, None)
    session.past.forget(Caller(record.parent, record.agent))


def _request_sent(session: Session, record: r.RequestSent) -> None:
    if not (log := session.model_log):
        return
    if record.model_call not in log.by_id:  # It is outside an agent's loop.
        start = r.ModelStarted(record.model_call, "", at=record.at)
        log.add(ModelCall(start, depth=0, iteration=0), len(session.rows or ()))
    if change := log.add_request(record):
        session.add_row(change)


def _text(session: Session, record: r.Text) -> None:
    model_call = session.model_calls.get(record.model)
    if model_call is None:
        return
    if model_call.speech is None or model_call.speech.reasoning != record.reasoning:
        model_call.speech = Speech(
            model_call.start.agent,
            model_call.depth,
            model_call.iteration,
            record.reasoning,
            record.at,
        )
        session.add_row(model_call.speech)
        session.last_speech = model_call.speech
        if session.model_log:
            session.model_log.add_to_reply(model_call.speech, model_call)
    model_call.speech.parts.append(record.text)


def _model_ended(session: Session, record: r.ModelEnded) -> None:
    call = session.model_calls.pop(record.id, None)
    if call and call.start.parent is None and record.usage.input:
        session.context = record
    if session.model_log and (logged := session.model_log.by_id.get(record.id)):
        logged.end = record
    usage = record.usage
    tokens = usage.input + usage.output
    session.spending.add(tokens, record.cost, estimated=usage.estimated, at=record.at)
    if record.error:
        failure = say("The model call failed: {error}", error=_brief(record.error))
        session.add_row(r.Notice(failure, warning=True, at=record.at))
    elif record.stop:
        ending = say("The provider ended this reply early: {reason}", reason=record.stop)
        session.add_row(r.Notice(ending, warning=True, at=record.at))


def _alarmed(session: Session, record: r.Alarmed) -> None:
    session.turn_for(record.turn).guidance[record.agent] = record.guidance
    session.banner = Banner(record.why, record.tool, record.first, step=2)
    session.add_row(record)


def _recovered(session: Session, record: r.Recovered) -> None:
    session.turn_for(record.turn).guidance.clear()
    session.banner = None
    session.add_row(record)


def _halted(session: Session, record: r.Halted) -> None:
    session.halt = session.turn_for(record.turn).halt = record
    if record.reason == "loop":
        session.banner = Banner(record.why, record.tool, record.first, step=3)
    session.add_row(record)


def _paused(session: Session, record: r.Paused) -> None:
    session.paused = record.on
    session.add_row(record)


def _brief(error: str) -> str:
    return textwrap.shorten(error[:1000], 160, placeholder=" …")


def _slept(session: Session, record: r.Slept) -> None:
    for call in session.calls.values():
        if call.running_since is not None:
            call.running_since = min(call.running_since + record.seconds, record.at)
    text = say(
        "Mihari was suspended for {time}, perhaps by sleep. That doesn't count as working time.",
        time=str(timedelta(seconds=int(record.seconds))),
    )
    session.add_row(r.Notice(text, at=record.at))


def _notice(session: Session, record: r.Notice) -> None:
    session.coverage.has_unseen_process |= record.is_gap
    session.add_row(record)


def _key_seen(session: Session, record: r.KeySeen) -> None:
    session.keys_seen.add(record.key)


def _saved(session: Session, record: r.Saved) -> None:
    if record.add and record.owner == "":
        session.prompt_delivered = True


def _run_ended(session: Session, record: r.RunEnded) -> None:
    if record.reason == "crash" and not session.live:
        return  # A follower saw the crash before the next holder of the lock wrote it down.
    if record.status == "stopped":
        why = say("The session was stopped.")
    else:
        why = say("The code that asked has ended, and can't be restored at that point.")
    cut_off = calls.close_open_work(
        session, why, keep_parkable=record.status in ("waiting", "failed")
    )
    tally = {outcome: dict(counts) for outcome, counts in session.tally.items()}
    answer, said = (record.answer or "").strip(), session.last_speech
    unsaid = "" if said and said.text.strip() == answer else answer
    session.add_row(Ending(record, tally, cut_off, bool(session.model_calls), unsaid))
    session.last_speech = None
    session.model_calls.clear()
    session.live = session.paused = False
    session.ending = record


def _damaged(session: Session, record: r.Damaged) -> None:
    if not (session.damaged and session.rows and isinstance(session.rows[-1], r.Notice)):
        text = say("Line {line} of the journal is damaged, and was skipped.", line=record.line)
        session.add_row(r.Notice(text, warning=True, at=session.updated))
    session.damaged = True
    calls.mark_open_calls_unknown(session)


_STEPS: dict[type, Callable[[Session, Any], None]] = {
    r.Header: _header,
    r.Configured: _configured,
    r.Relocated: _relocated,
    r.Renamed: _renamed,
    r.RunStarted: _run_started,
    r.Loaded: _loaded,
    r.Prompted: _prompted,
    r.Told: _told,
    r.MessageRead: _message_read,
    r.ModelStarted: _model_started,
    r.RequestSent: _request_sent,
    r.Text: _text,
    r.ModelEnded: _model_ended,
    r.CallRequested: calls.requested,
    r.CallStarted: calls.started,
    r.CallRefused: calls.refused,
    r.CallSuspended: calls.suspended,
    r.CallEnded: calls.ended,
    r.Asked: calls.asked,
    r.Answered: calls.answered,
    r.Withdrawn: calls.withdrawn,
    r.Alarmed: _alarmed,
    r.Recovered: _recovered,
    r.Halted: _halted,
    r.Paused: _paused,
    r.Slept: _slept,
    r.KeySeen: _key_seen,
    r.Saved: _saved,
    r.Output: Session.add_row,
    r.Notice: _notice,
    r.RunEnded: _run_ended,
    r.Damaged: _damaged,
}
