"""Pointing sessions, batches and rules at the new place of a project that has moved."""

import contextlib
from pathlib import Path

from mihari.agents import moved
from mihari.agents.moved import Move
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.session import lock
from mihari.session import records as r
from mihari.session.store import Store
from mihari.session.writer import Writer
from mihari.words import MihariError


def relocate(store: Store, spec: str, move: Move) -> int:
    """The agent's rules, batches and sessions. Returns how many sessions there were."""
    moved.take_rules(spec, move)
    for folder in batch_store.folders(store):
        with contextlib.suppress(MihariError):  # One that can't be read can't be resumed.
            batch_journal = BatchJournal(folder)
            if (agent := batch_journal.state.plan.session.agent).spec == spec:
                batch_journal.append(r.Relocated(move.agent(agent)), sync=True)
    folders = [store.root / each.id for each in store.summaries() if each.agent == spec]
    return sum(_relocate_session(folder, move) for folder in folders)


def _relocate_session(folder: Path, move: Move) -> bool:
    with contextlib.suppress(lock.BusyError), Writer(folder) as writer:
        session = writer.session
        if (agent := move.agent(session.agent)) != session.agent:
            rules = {
                name: move.rules(getattr(session.options, name))
                for name in ("allow", "ask", "deny")
            }
            writer.append(r.Configured(session.options.updated(rules)))
            writer.append(r.Relocated(agent), sync=True)
            return True
    return False
