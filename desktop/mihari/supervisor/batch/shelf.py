"""Where batches are kept: among the sessions, so that both move together."""

import os
from pathlib import Path

from mihari.session import lock
from mihari.session.store import Store
from mihari.supervisor.batch.logbook import record_of
from mihari.words import MihariError

PREFIX = "batch-"


def root_of(store: Store) -> Path:
    return store.root / ".batches"


def store_of(folder: Path) -> Store:
    return Store(folder.parent.parent)


def new_folder(store: Store) -> Path:
    return root_of(store) / f"{PREFIX}{os.urandom(3).hex()}"


def folders(store: Store) -> list[Path]:
    return [each for each in root_of(store).glob(f"{PREFIX}*") if record_of(each).exists()]


def running(store: Store) -> list[Path]:
    """The batches that have a runner."""
    return [folder for folder in lock.held_in(root_of(store)) if record_of(folder).exists()]


def matching(store: Store, prefix: str) -> list[Path]:
    """Those whose id begins with `prefix`, with or without its `batch-`."""
    wanted = prefix.strip().lower().removeprefix(PREFIX)
    return [each for each in folders(store) if wanted and each.name.startswith(PREFIX + wanted)]


def find(store: Store, prefix: str) -> Path:
    found = matching(store, prefix)
    if not found:
        raise MihariError("There is no batch {id}. See: mihari batches", id=prefix)
    if len(found) > 1:
        ids = ", ".join(sorted(each.name for each in found)[:8])
        raise MihariError("{id} could mean several batches: {ids}", id=prefix, ids=ids)
    return found[0]
