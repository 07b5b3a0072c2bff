"""What the window and the command line may do to sessions, with the policy that both need.

Each function blocks briefly, and raises `MihariError` with a message for the person. One that
may start a session's program refuses someone else's session, unless `accept_foreign` says that
the person has seen what would run. Imports are late where `mihari stop` would wait for them.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from mihari.session import journal, lock, origin
from mihari.session.options import Choices
from mihari.session.question import Reply
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.supervisor import control
from mihari.supervisor.commands import Request
from mihari.supervisor.control import edit, park, pause, rename, stop
from mihari.words import MihariError

if TYPE_CHECKING:
    from mihari.history.branch import Point, Points
    from mihari.supervisor.run import Run

__all__ = ["edit", "park", "pause", "rename", "stop"]

Rules = dict[str, list[str]]
"""By action: allow, ask or deny."""

_threads = ThreadPoolExecutor(8)


def supervise(request: Request, *, accept_foreign: bool = False) -> "Run":
    """A run with this process as its supervisor, ready for `Run.run`."""
    from mihari.batch.budget import budget_of
    from mihari.supervisor.run import Run

    if request.new is None:
        _check_origin(Path(request.folder), accept_foreign)
    return Run(request, budget_of)


def start(request: Request) -> None:
    """Begin a new session in the background."""
    assert request.new
    control.start(request)


def go_on(folder: Path, *, accept_foreign: bool = False) -> None:
    """Continue in the background, with a new allowance. A script runs again from its top."""
    _check_origin(folder, accept_foreign)
    control.start(Request(folder=str(folder), attended=True, park=False))


def message(folder: Path, text: str, *, accept_foreign: bool = False) -> None:
    """Speak to a running agent, or give a resting session its next prompt."""
    _check_origin(folder, accept_foreign)
    control.message(folder, text)


def run_again(store: Store, session: Session, *, accept_foreign: bool = False) -> Request:
    """For `start`: the same prompt and options in a new session, on the agent's current code."""
    from mihari.supervisor import prepare

    if not accept_foreign:
        origin.refuse_foreign(session)
    return prepare.run_again(store, session)


def branch(
    points: "Points", point: "Point", prompt: str | None, *, accept_foreign: bool = False
) -> Path:
    """Make a session that holds another up to a point, once `prompt` is known to suit it."""
    from mihari.history import branch as branches
    from mihari.supervisor.prepare import check_prompt

    check_prompt(points.session.agent, prompt)
    if not accept_foreign:
        origin.refuse_foreign(points.session)
    return branches.make(points, point)


def answer(
    folder: Path,
    question: str,
    reply: Reply,
    *,
    attended: bool | None = None,
    accept_foreign: bool = False,
) -> "Future[None]":
    """Returns once the answer is recorded. The future is as for `change_agent_rules`."""
    _check_origin(folder, accept_foreign)
    control.answer(folder, question, reply, attended=attended)
    if not reply.always:
        return _later(lambda: None)
    store = Store(folder.parent)
    return _later(lambda: _reconsider_agent(store, journal.load(folder, rows=False).agent.spec))


def change_session(folder: Path, choices: Choices, revoke: Choices | None = None) -> "Future[None]":
    """Set a session's limits, and add or revoke its rules. The future is as for an agent's."""
    from mihari.supervisor.rule_changes import reconsider

    control.change(folder, choices, revoke)
    return _later(lambda: reconsider(folder))


def change_agent_rules(store: Store, spec: str, add: Rules, revoke: Rules) -> "Future[None]":
    """Returns once they are saved. The future ends once waiting calls have been decided again."""
    from mihari.agents import remembered

    remembered.change(spec, add=add, revoke=revoke)
    return _later(lambda: _reconsider_agent(store, spec))


def stop_all(store: Store, *, now: bool = False) -> list[Path]:
    """Stop every batch and every session that runs or waits. Returns the sessions' folders."""
    from mihari.batch import control as batches

    running = lock.held_in(store.root)
    try:
        with batches.stopping_all(store, now=now):
            batches.stop_sessions(running, now=now)
    finally:  # One that won't stop is no reason to leave the others.
        waiting = (each for each in store.summaries() if each.questions and not each.live)
        parked = [store.root / each.id for each in waiting]
        batches.stop_sessions(parked)
    return running + parked


def _check_origin(folder: Path, accept_foreign: bool) -> None:
    """Raise for someone else's session, unless it was accepted or is running already."""
    if not accept_foreign and not lock.is_held(folder):
        origin.refuse_foreign(journal.load(folder, rows=False))


def _later(work: Callable[[], None]) -> "Future[None]":
    return _threads.submit(work)


def _reconsider_agent(store: Store, spec: str) -> None:
    """Have an agent's waiting calls decided again. A batch's are left to its runner."""
    from mihari.batch import control as batches
    from mihari.batch.store import folder_of
    from mihari.supervisor.rule_changes import is_decided_by_rule, reconsider

    waiting = [each for each in store.summaries() if each.agent == spec and each.questions]
    errors, woken = [], set()
    for each in sorted(waiting, key=lambda each: (not each.live, each.created)):
        folder, batch = store.root / each.id, folder_of(store, each.batch)
        try:
            if each.live or batch is None:
                reconsider(folder)
            elif batch not in woken and is_decided_by_rule(folder):
                woken.add(batch)
                batches.wake(batch)
        except MihariError as error:  # One session's trouble must not hold up the others.
            errors.append(error)
    if errors:
        raise errors[0]
