"""The one pure fold from records to a session's state."""

import time
from collections.abc import Callable
from typing import Any

import msgspec

from mihari.session import display
from mihari.session import fold_calls as calls
from mihari.session import records as r
from mihari.session.state import Banner, Ending, Session, Speech, Task, Turn
from mihari.words import say

CRASH = r.RunEnded(
    "failed", "crash", why=say("Mihari's supervisor ended without a word: a kill or a power cut.")
)
"""Stands for the last record of a run whose supervisor died."""

_RECENT_TASKS = 1000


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
    session.script = record.agent.script
    session.created = record.at
    session.live = True


def _configured(session: Session, record: r.Configured) -> None:
    session.options = record.options
    if record.python:
        session.agent = msgspec.structs.replace(session.agent, python=record.python)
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
    session.seen_agent = False
    if session.script:
        session.trusted.clear()
        session.trusted_tools.clear()
        _start_afresh(session)
    elif not (session.prompt_delivered or session.askings):  # The same task goes on, no new one.
        session.halt = session.task.halt = session.banner = None


def _start_afresh(session: Session) -> None:
    session.tally = {}
    session.halt = None


def _loaded(session: Session, record: r.Loaded) -> None:
    session.seen_agent = True
    session.script = session.script or record.script
    session.tools.update((tool.name, tool) for tool in record.tools)


def _prompted(session: Session, record: r.Prompted) -> None:
    if record.by != "script":
        calls.settle(session, say("A new prompt took its place."))
        _start_afresh(session)
        session.prompt_delivered = False
    session.noes.clear()
    if record.by != "continue":
        session.tried.clear()
        session.objections.clear()
    if record.by == "person":
        session.last_prompt = record.text
        session.unheard.clear()  # Or an old order would reach the model after the new one.
    session.prompt = session.prompt or record.text
    session.task = session.tasks[record.id] = Task(record.id, record.text)
    if len(session.tasks) > _RECENT_TASKS:
        del session.tasks[next(iter(session.tasks))]
    session.banner = None
    session.add_row(record)


def _told(session: Session, record: r.Told) -> None:
    session.unheard.append(record.text)
    session.add_row(record)


def _model_started(session: Session, record: r.ModelStarted) -> None:
    task = session.task_for(record.task)
    task.iterations += not record.is_retry
    task.ceiling = record.ceiling or task.ceiling
    task.had_last_call = task.had_last_call or record.last
    task.guidance.pop(record.agent, None)
    if record.parent is None:
        session.unheard.clear()
    session.prompt_delivered = True
    session.turns[record.id] = Turn(
        record, session.depth_in(record.parent, record.agent), task.iterations
    )
    calls.use_answers(session, None)
    calls.forget_tries(session, record)


def _text(session: Session, record: r.Text) -> None:
    turn = session.turns.get(record.model)
    if turn is None:
        return
    if turn.speech is None or turn.speech.reasoning != record.reasoning:
        turn.speech = Speech(
            turn.start.agent, turn.depth, turn.iteration, record.reasoning, record.at
        )
        session.add_row(turn.speech)
        session.last_speech = turn.speech
    turn.speech.parts.append(record.text)


def _model_ended(session: Session, record: r.ModelEnded) -> None:
    session.turns.pop(record.id, None)
    tokens = record.usage.input + record.usage.output
    session.tokens += tokens
    session.estimated |= record.usage.estimated
    if record.cost is not None:
        session.priced = True
        session.known_cost += record.cost
        today = day_of(record.at)
        session.cost_by_day[today] = session.cost_by_day.get(today, 0.0) + record.cost
    elif tokens:
        session.unpriced = True
    if record.error:
        failure = say("The model call failed: {error}", error=record.error.partition(":")[0])
        session.add_row(r.Notice(failure, warning=True, at=record.at))
    elif record.stop:
        ending = say("The provider ended this reply early: {reason}", reason=record.stop)
        session.add_row(r.Notice(ending, warning=True, at=record.at))


def day_of(moment: float) -> str:
    """The local date, as `Session.cost_by_day` has it."""
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def _alarmed(session: Session, record: r.Alarmed) -> None:
    session.task_for(record.task).guidance[record.agent] = record.guidance
    session.banner = Banner(record.why, record.tool, record.first, step=2)
    session.add_row(record)


def _recovered(session: Session, record: r.Recovered) -> None:
    session.task_for(record.task).guidance.clear()
    session.banner = None
    session.add_row(record)


def _halted(session: Session, record: r.Halted) -> None:
    session.halt = session.task_for(record.task).halt = record
    if record.reason == "loop":
        session.banner = Banner(record.why, record.tool, record.first, step=3)
    session.add_row(record)


def _paused(session: Session, record: r.Paused) -> None:
    session.paused = record.on
    session.add_row(record)


def _slept(session: Session, record: r.Slept) -> None:
    for call in session.calls.values():
        if call.running_since is not None:
            call.running_since = min(call.running_since + record.seconds, record.at)
    text = say(
        "Mihari did not run for {time}, as when the machine sleeps. That is no working time.",
        time=display.clock(record.seconds),
    )
    session.add_row(r.Notice(text, at=record.at))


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
    cut_off = calls.settle(session, why, keep_parkable=record.status in ("waiting", "failed"))
    tally = {outcome: dict(counts) for outcome, counts in session.tally.items()}
    answer, said = (record.answer or "").strip(), session.last_speech
    unsaid = "" if said and said.text.strip() == answer else answer
    session.add_row(Ending(record, tally, cut_off, bool(session.turns), unsaid))
    session.last_speech = None
    session.turns.clear()
    session.live = session.paused = False
    session.ending = record


def _damaged(session: Session, record: r.Damaged) -> None:
    if not (session.damaged and session.rows and isinstance(session.rows[-1], r.Notice)):
        text = say("Line {line} of the journal is damaged, and was skipped.", line=record.line)
        session.add_row(r.Notice(text, warning=True, at=session.updated))
    session.damaged = True
    calls.doubt(session)


_STEPS: dict[type, Callable[[Session, Any], None]] = {
    r.Header: _header,
    r.Configured: _configured,
    r.Relocated: _relocated,
    r.Renamed: _renamed,
    r.RunStarted: _run_started,
    r.Loaded: _loaded,
    r.Prompted: _prompted,
    r.Told: _told,
    r.ModelStarted: _model_started,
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
    r.Notice: Session.add_row,
    r.RunEnded: _run_ended,
    r.Damaged: _damaged,
}
