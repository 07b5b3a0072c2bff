"""From what a person chose to an order for a runner, with every mistake caught first."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from mihari import places
from mihari.guard.limits import parse_count
from mihari.session.options import Choices
from mihari.session.store import Store
from mihari.supervisor import prepare
from mihari.supervisor.batch import records as b
from mihari.supervisor.batch import shelf
from mihari.supervisor.batch.taskfile import TaskFile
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
    trial: int = 0,
) -> Order:
    """With `trial`, a batch of only that many tasks, from the top of the file."""
    prompts = tasks.read()
    session = prepare.new_session(
        store, spec, prompts[0], args=args, choices=choices, python=python, folder=folder
    ).new
    assert session
    taken = prompts[: trial or None]
    file, trial_of = os.path.realpath(tasks.path), len(prompts) if trial else 0
    plan = b.Planned(b.FORMAT, session, file, tasks.template, len(taken), trial_of)
    return Order(folder=str(shelf.new_folder(store)), began=b.Began(terms), new=plan, prompts=taken)


def demo_tasks() -> TaskFile:
    return TaskFile(places.resource("demos", "night.csv"), tr("Look up order {order}."))


def parse_jobs(value: object) -> int:
    jobs = parse_count(value)
    if jobs > b.MOST_JOBS:
        raise MihariError("At most {count} tasks can run at a time.", count=b.MOST_JOBS)
    return jobs
