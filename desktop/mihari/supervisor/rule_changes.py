"""After a change of rules: having a session decide its waiting calls again."""

import contextlib
import time
from pathlib import Path

from mihari.session import journal, origin
from mihari.session.question import Question
from mihari.session.state import Session
from mihari.supervisor import control
from mihari.supervisor.commands import Request
from mihari.supervisor.judge import Judge

_LONGEST_START = 30.0


def reconsider(folder: Path) -> None:
    """Apply changed rules. A parked session goes on only if a rule now decides one of its calls.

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


def is_decided_by_rule(folder: Path) -> bool:
    """Whether a rule now decides a call at which the session was parked."""
    return _decided_question(folder, journal.load(folder, rows=False)) is not None


def _decided_question(folder: Path, session: Session) -> Question | None:
    if not session.questions or origin.is_foreign(session):
        return None
    return next(filter(Judge(folder, session).decides, session.questions), None)


def _await_decision(follower: journal.Follower, question: Question) -> None:
    """Wait for the question to go, so that parked sessions don't all start at once."""
    deadline = time.monotonic() + _LONGEST_START
    follower.poll()
    while follower.session.live and question in follower.session.questions:
        if time.monotonic() > deadline:
            return
        time.sleep(0.05)
        follower.poll()
