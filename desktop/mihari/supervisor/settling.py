"""Changing rules, so that the change reaches the calls that already wait."""

import contextlib
import time
from pathlib import Path

from mihari.guard.subject import Subject
from mihari.session import journal, origin
from mihari.session.question import Question
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.supervisor import control
from mihari.supervisor.commands import Request
from mihari.supervisor.judge import Judge
from mihari.words import MihariError

_LONGEST_START = 30.0


def settle(store: Store, spec: str) -> None:
    """After a change to an agent's remembered rules: judge its waiting calls again.

    A batch's parked tasks are left to its runner, which knows when a slot is free.
    """
    from mihari.supervisor.batch import background, shelf

    waiting = [each for each in store.summaries() if each.agent == spec and each.questions]
    errors, woken = [], set()
    for each in sorted(waiting, key=lambda each: (not each.live, each.created)):
        folder, batch = store.root / each.id, shelf.folder_of(store, each.batch)
        try:
            if each.live or batch is None:
                settle_session(folder)
            elif batch not in woken and is_freed(folder):
                woken.add(batch)
                background.wake(batch)
        except MihariError as error:  # One session's trouble must not hold up the others.
            errors.append(error)
    if errors:
        raise errors[0]


def settle_session(folder: Path) -> None:
    """A parked session goes on only if a rule now decides one of its calls.

    The gate still takes the decision, so the record names the rule and not a person.
    """
    follower = journal.Follower(folder, rows=False)
    follower.poll()
    if follower.session.live:
        control.change(folder)
    elif decided := _decided_question(folder, follower.session):
        with contextlib.suppress(control.AlreadyRunningError):
            control.start(Request(folder=str(folder), only_if_waiting=True))
        _await_decision(follower, decided)


def is_freed(folder: Path) -> bool:
    """Whether a rule now decides a call at which the session was parked."""
    return _decided_question(folder, journal.load(folder, rows=False)) is not None


def _decided_question(folder: Path, session: Session) -> Question | None:
    if origin.is_foreign(session):
        return None
    return next((each for each in session.questions if _is_decided(folder, session, each)), None)


def _is_decided(folder: Path, session: Session, question: Question) -> bool:
    if question.kind != "approval" or question.tool is None:
        return False
    call = Subject(question.tool, question.args, session.agent.folder, question.paths)
    ruling = Judge(folder, session).ruling(
        call, question.schema, session.calls.get(question.call or "")
    )
    return ruling.action == "deny" or (ruling.action == "allow" and question.edit is None)


def _await_decision(follower: journal.Follower, question: Question) -> None:
    """So that a hundred parked sessions don't all start at the same moment."""
    deadline = time.monotonic() + _LONGEST_START
    follower.poll()
    while follower.session.live and question in follower.session.questions:
        if time.monotonic() > deadline:
            return
        time.sleep(0.05)
        follower.poll()
