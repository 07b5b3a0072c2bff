"""An order for a batch's runner: making one with every mistake caught, and claiming the batch."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from mihari import places
from mihari.batch import journal as batch_journal
from mihari.batch import records as b
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.batch.task_file import TaskFile
from mihari.guard.limits import parse_count
from mihari.session import origin
from mihari.session.lock import BusyError, Lock
from mihari.session.options import Choices
from mihari.session.store import Store
from mihari.supervisor import prepare
from mihari.words import MihariError, tr

DEMO = "demo:night"
DEMO_JOBS = 3


class Order(Struct, frozen=True, kw_only=True, tag=True):
    """How a runner should begin."""

    folder: str
    began: b.Began
    new: b.Planned | None = None
    prompts: list[str] = []
    kept: list[b.Assigned] = []


def new_batch(
    store: Store,
    spec: str,
    tasks: TaskFile,
    terms: b.Terms,
    *,
    args: Sequence[str] = (),
    choices: Choices | None = None,
    python: str | None = None,
    folder: Path | None = None,
    from_shell: bool = False,
    trial: int = 0,
) -> Order:
    """An order for a new batch. With `trial`, of only that many tasks from the top of the file."""
    prompts = tasks.read()
    session = prepare.new_session(
        store,
        spec,
        prompts[0],
        args=args,
        choices=choices,
        python=python,
        folder=folder,
        from_shell=from_shell,
    ).new
    assert session
    taken = prompts[: trial or None]
    file, trial_of = os.path.realpath(tasks.path), len(prompts) if trial else 0
    plan = b.Planned(b.FORMAT, session, file, tasks.template, len(taken), trial_of)
    return Order(
        folder=str(batch_store.new_folder(store)), began=b.Began(terms), new=plan, prompts=taken
    )


def demo_tasks() -> TaskFile:
    return TaskFile(places.resource("demos", "night.csv"), tr("Look up order {order}."))


def parse_jobs(value: object) -> int:
    jobs = parse_count(value)
    if jobs > b.MOST_JOBS:
        raise MihariError("At most {count} tasks can run at a time.", count=b.MOST_JOBS)
    return jobs


def claim(order: Order, held: contextlib.ExitStack) -> BatchJournal:
    """The lock is held until `held` closes."""
    folder = Path(order.folder)
    plan = order.new or batch_journal.plan_of(folder)
    refuse_foreign(folder, plan)
    try:
        # Two cron jobs of the same second must not each find that the other isn't running.
        with Lock(folder.with_name("door"), timeout=30):
            if not order.began.waking:
                refuse_duplicate(batch_store.store_of(folder), plan)
            held.enter_context(Lock(folder))
            if order.new:
                batch_journal.create(folder, plan, order.prompts, order.kept)
            claimed = BatchJournal(folder)
            claimed.append(order.began)
    except BusyError:
        raise still_running(folder) from None
    return claimed


def refuse_duplicate(store: Store, plan: b.Planned) -> None:
    for folder in batch_store.running(store):
        other = BatchJournal(folder).state
        if command_of(other.plan) == command_of(plan) and not other.began.waking:
            raise still_running(folder)


def refuse_foreign(folder: Path, plan: b.Planned) -> None:
    """Raise for someone else's batch, which would run whatever its journal names."""
    if plan.session.origin != origin.own():
        raise MihariError("Someone else made {id}, so it can only be read.", id=folder.name)


def command_of(plan: b.Planned) -> object:
    return plan.session.agent.spec, plan.session.agent.args, plan.file, plan.template


def still_running(folder: Path) -> MihariError:
    return MihariError(
        "These tasks are still running as {id}. Wait for it, or stop it.", id=folder.name
    )
