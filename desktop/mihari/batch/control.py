"""Everything that a person can do to a batch. The window and the command line both call this.

Each function blocks briefly, and raises `MihariError` with a message for the person.
"""

import contextlib
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from mihari.batch import records as b
from mihari.batch import report
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.batch.orders import Order, command_of, refuse_foreign
from mihari.batch.records import Woken
from mihari.guard.limits import checked
from mihari.session import lock
from mihari.session import records as r
from mihari.session.options import Choices
from mihari.session.store import Store
from mihari.supervisor import command_socket
from mihari.supervisor import control as sessions
from mihari.words import MihariError, Words


def resume_order(
    folder: Path,
    choices: Choices | None = None,
    *,
    only_requeued: bool = False,
    waking: bool = False,
    **terms: Any,
) -> Order:
    """An order to run the tasks not yet begun. `terms` are those that change."""
    changed = msgspec.structs.replace(BatchJournal(folder).state.terms, **terms)
    began = b.Began(changed, checked(choices or {}), only_requeued, waking)
    return Order(folder=str(folder), began=began)


def requeue(folder: Path, numbers: Collection[int]) -> bool:
    """Have these tasks run again, each in a new session. True if a runner is there to do it."""
    now = report.read(folder)
    refuse_foreign(folder, now.state.plan)
    for number in numbers:
        if not 1 <= number <= len(now.tasks):
            raise MihariError("There is no task {number} in {id}.", number=number, id=now.id)
        if now.tasks[number - 1].is_live:
            raise MihariError("Task {number} is still running.", number=number)
    # Else the old question could still be answered, and the task be done twice.
    parked = [now.tasks[number - 1].session for number in numbers]
    root = batch_store.store_of(folder).root
    stop_sessions([root / each.id for each in parked if each and each.questions])
    return tell_runner(folder, b.Requeued(tuple(sorted(set(numbers)))))


def tell_runner(folder: Path, work: b.Requeued | b.Woken) -> bool:
    """True if a runner will read it. One that has closed its record is waited out."""
    batch_journal = BatchJournal(folder)
    batch_journal.append(work, sync=True)
    deadline = time.monotonic() + command_socket.TIMEOUT
    while batch_journal.state.is_closed and lock.is_held(folder) and time.monotonic() < deadline:
        time.sleep(0.005)
        batch_journal.poll()
    return lock.is_held(folder) and not batch_journal.state.is_closed


def stop(folder: Path, *, now: bool = False) -> None:
    """Returns once no task runs and none can start. Their questions are withdrawn."""
    batch_journal = BatchJournal(folder)
    deadline = time.monotonic() + command_socket.TIMEOUT
    while lock.is_held(folder) and time.monotonic() < deadline:
        batch_journal.poll()
        if batch_journal.state.stop is None:  # Asked again if a runner has only now begun.
            batch_journal.append(b.StopAsked(now))
        lock.wake_holder(folder)
        time.sleep(0.005)
    stop_tasks(folder, now=now)
    if lock.is_held(folder):
        raise MihariError(
            "The runner of {id} doesn't answer. Was it suspended with Ctrl-Z?", id=folder.name
        )


@contextlib.contextmanager
def stopping_all(store: Store, *, now: bool = False) -> Iterator[None]:
    """Tell every runner first, and wait for them last, so that they hold up no other Stop."""
    running = batch_store.running(store)
    for folder in running:
        with contextlib.suppress(MihariError):  # `stop` meets it again.
            BatchJournal(folder).append(b.StopAsked(now))
    yield
    for folder in running:
        stop(folder, now=now)


def stop_tasks(folder: Path, *, now: bool = False) -> None:
    """Those that run, and those that wait."""
    root = batch_store.store_of(folder).root
    begun = (task.session for task in report.read(folder).tasks if task.session)
    stop_sessions([root / each.id for each in begun if each.live or each.questions], now=now)


def stop_earlier_trials(store: Store, plan: b.Planned) -> None:
    """Withdraw the questions that a killed trial of the same file has left open."""
    for folder, other in batch_store.plans(store).items():
        if other.trial_of and command_of(other) == command_of(plan):
            stop_tasks(folder)


def stop_sessions(folders: Collection[Path], *, now: bool = False) -> None:
    with ThreadPoolExecutor(b.MOST_JOBS) as together:
        list(together.map(lambda folder: sessions.stop(folder, now=now), folders))


class Load(msgspec.Struct, frozen=True, tag=True):
    """Asks for an agent's tools. The window's own process would adopt every orphan if it looked."""

    header: r.Header
    prompt: str


class Reply(msgspec.Struct, frozen=True):
    error: Words | None = None
    tools: list[r.ToolInfo] | None = None


def start(order: Order) -> Path:
    """Returns the batch's folder once its runner has taken it."""
    _ask(order)
    return Path(order.folder)


def run_again(folder: Path, numbers: Collection[int]) -> None:
    if not requeue(folder, numbers):
        _ensure_runner(folder, waking=False)


def wake(folder: Path) -> None:
    """Have the parked tasks that a rule now decides go on, as many at a time as the batch may."""
    if not tell_runner(folder, Woken()):
        _ensure_runner(folder, waking=True)


def _ensure_runner(folder: Path, *, waking: bool) -> None:
    try:
        start(resume_order(folder, only_requeued=True, waking=waking))
    except MihariError:
        if not lock.is_held(folder):  # Else another came first, and has read the same record.
            raise


def load_tools(header: r.Header, prompt: str) -> list[r.ToolInfo] | None:
    return _ask(Load(header, prompt)).tools


def _ask(message: Order | Load) -> Reply:
    _, line = sessions.spawn("mihari.batch", message)
    reply = msgspec.json.decode(line, type=Reply)
    if reply.error:
        raise MihariError(reply.error.text, **reply.error.values)
    return reply
