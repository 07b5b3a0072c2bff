"""A new session that holds the beginning of another, ready for a new message."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from mihari.history.points import Point, Points
from mihari.session import agent_processes
from mihari.session import records as r
from mihari.session.journal import Reader
from mihari.session.state import Banner, Session
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.words import Words, say, tr


def caveat() -> Words:
    return say("What tools have done is not undone: files stay changed, and messages stay sent.")


def hint_for(loop: Banner) -> str:
    """The message with which to go back to before a loop. It is for the model."""
    return (
        f"An earlier attempt from this point got stuck, calling {loop.tool} again and again with "
        "no progress. Those calls may have taken effect. Go on with the task in another way, or "
        "say what stands in the way."
    )


def make(points: Points, point: Point) -> Path:
    """Returns the new session's folder. Nothing runs, and the original is only read."""
    agent_processes.refuse_caller()
    folder = Store(points.folder.parent).new_folder()
    write_journal(folder, _records(points, point, folder.name))
    return folder


def _records(points: Points, point: Point, id: str) -> Iterator[r.Record]:
    original, now = points.session, time.time()
    assert original.header
    # The origin stays, so a branch of someone else's session is no more trusted than that is.
    yield replace(original.header, id=id, batch=None, at=now)
    allowed_then = original.header.options.allow
    unheard: list[r.Record] = []
    for record in islice(Reader(points.folder).read(), point.records):
        match record:
            case r.Header() | r.Damaged():
                continue
            case r.Told():
                unheard.append(record)  # What is still unheard at the end gives way to the new.
                continue
            case r.ModelStarted(parent=None):
                yield from unheard
                unheard.clear()
            case r.ModelEnded():
                record = replace(record, usage=r.Usage(), cost=None)  # The original paid for it.
            case r.Configured():
                allowed_then = record.options.allow
        yield record
    for record in _seam(original, point, allowed_then):
        yield replace(record, at=now)


def _seam(original: Session, point: Point, allowed_then: tuple[str, ...]) -> Iterator[r.Record]:
    why = say(
        "Branched from session {id}, before iteration {iteration}. {caveat}",
        id=original.id,
        iteration=point.iteration,
        caveat=caveat(),
    )
    # Withdraws every question, and every unused answer.
    yield r.RunEnded("stopped", "branch", why=why)
    # Today's limits and rules, but nothing that was allowed only later, or has been revoked.
    allow = tuple(rule for rule in original.options.allow if rule in allowed_then)
    yield r.Configured(replace(original.options, allow=allow), original.agent.python)
    if original.header and original.agent.sources != original.header.agent.sources:
        yield r.Relocated(original.agent)
    yield r.Renamed(tr("Branch of {title}", title=original.title or original.agent.name))
