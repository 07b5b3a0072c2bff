"""Batches in the background: the work is done in a process that outlives this one."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from mihari.session import lock
from mihari.session import records as r
from mihari.supervisor import control as sessions
from mihari.supervisor.batch import control
from mihari.supervisor.batch.orders import Order
from mihari.supervisor.batch.records import Woken
from mihari.words import MihariError, Words


class Load(msgspec.Struct, frozen=True, tag=True):
    """Not done in the window's own process, which would then adopt every orphan."""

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
    if not control.requeue(folder, numbers):
        _see_to_a_runner(folder, waking=False)


def wake(folder: Path) -> None:
    """Have the parked tasks that a rule now decides go on, as many at a time as the batch may."""
    if not control.tell_runner(folder, Woken()):
        _see_to_a_runner(folder, waking=True)


def _see_to_a_runner(folder: Path, *, waking: bool) -> None:
    try:
        start(control.resume_order(folder, only_requeued=True, waking=waking))
    except MihariError:
        if not lock.is_held(folder):  # Else another came first, and has read the same record.
            raise


def load_tools(header: r.Header, prompt: str) -> list[r.ToolInfo] | None:
    return _ask(Load(header, prompt)).tools


def _ask(message: Order | Load) -> Reply:
    _, line = sessions.spawn("mihari.supervisor.batch", message)
    reply = msgspec.json.decode(line, type=Reply)
    if reply.error:
        raise MihariError(reply.error.text, **reply.error.values)
    return reply
