"""Where batches are kept: among the sessions, so that both move together."""

import contextlib
import os
from pathlib import Path

from mihari.batch.journal import journal_of, plan_of
from mihari.batch.records import Planned
from mihari.session import lock
from mihari.session.records import BatchRef
from mihari.session.store import BATCH_PREFIX, Store
from mihari.words import MihariError


def root_of(store: Store) -> Path:
    return store.root / ".batches"


def store_of(folder: Path) -> Store:
    return Store(folder.parent.parent)


def new_folder(store: Store) -> Path:
    """A name for a new batch. Ids are short, so it checks that this one is free."""
    folder = root_of(store) / f"{BATCH_PREFIX}{os.urandom(3).hex()}"
    return new_folder(store) if folder.exists() else folder


def folders(store: Store) -> list[Path]:
    return [each for each in root_of(store).glob(f"{BATCH_PREFIX}*") if journal_of(each).exists()]


def running(store: Store) -> list[Path]:
    """The batches that have a runner."""
    return [folder for folder in lock.held_in(root_of(store)) if journal_of(folder).exists()]


def plans(store: Store) -> dict[Path, Planned]:
    """The plans of the batches that can be read."""
    found = {}
    for folder in folders(store):
        with contextlib.suppress(MihariError):
            found[folder] = plan_of(folder)
    return found


def folder_of(store: Store, task: BatchRef | None) -> Path | None:
    """The batch that a session belongs to, if it is still there."""
    folder = task and root_of(store) / Path(task.id).name
    return folder if folder and journal_of(folder).exists() else None


def find(store: Store, prefix: str) -> Path:
    """The one whose id begins with `prefix`, with or without its `batch-`."""
    wanted = prefix.strip().lower().removeprefix(BATCH_PREFIX)
    found = [
        each for each in folders(store) if wanted and each.name.startswith(BATCH_PREFIX + wanted)
    ]
    if not found:
        raise MihariError("There is no batch {id}. See: mihari batches", id=prefix)
    if len(found) > 1:
        ids = ", ".join(sorted(each.name for each in found)[:8])
        raise MihariError("{id} could mean several batches: {ids}", id=prefix, ids=ids)
    return found[0]
