"""Taking a batch's lock: one runner to a batch, and one at a time to the same command."""

import contextlib
from pathlib import Path

from mihari.session import origin
from mihari.session.lock import BusyError, Lock
from mihari.session.store import Store
from mihari.supervisor.batch import logbook, shelf
from mihari.supervisor.batch import records as b
from mihari.supervisor.batch.logbook import Logbook
from mihari.supervisor.batch.orders import Order
from mihari.words import MihariError


def claim(order: Order, held: contextlib.ExitStack) -> Logbook:
    """The lock is held until `held` closes."""
    folder = Path(order.folder)
    plan = order.new or logbook.plan_of(folder)
    refuse_foreign(folder, plan)
    try:
        # Two cron jobs of the same second must not each find that the other isn't running.
        with Lock(folder.with_name("door"), patience=30):
            if not order.began.waking:
                refuse_twin(shelf.store_of(folder), plan)
            held.enter_context(Lock(folder))
            if order.new:
                logbook.create(folder, plan, order.prompts, order.kept)
            book = Logbook(folder)
            book.append(order.began)
    except BusyError:
        raise still_running(folder) from None
    return book


def refuse_twin(store: Store, plan: b.Planned) -> None:
    for folder in shelf.running(store):
        other = Logbook(folder).state
        if command_of(other.plan) == command_of(plan) and not other.began.waking:
            raise still_running(folder)


def refuse_foreign(folder: Path, plan: b.Planned) -> None:
    """Going on would run whatever its record names, under the rules that it holds."""
    if plan.session.origin != origin.own():
        raise MihariError("Someone else made {id}, so it can only be read.", id=folder.name)


def command_of(plan: b.Planned) -> object:
    return plan.session.agent.spec, plan.session.agent.args, plan.file, plan.template


def still_running(folder: Path) -> MihariError:
    return MihariError(
        "These tasks are still running as {id}. Wait for it, or stop it.", id=folder.name
    )
