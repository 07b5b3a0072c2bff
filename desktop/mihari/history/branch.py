"""A new session that holds the beginning of another, up to just before one of its model calls."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from mihari.render.display import title_of
from mihari.session import agent_processes, fold
from mihari.session import records as r
from mihari.session.journal import Reader
from mihari.session.state import Banner, Call, Row, Session
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.words import MihariError, Words, say, tr


@dataclass(frozen=True)
class Point:
    records: int
    """How many records of the journal come before it."""
    rows: int
    """How many rows of the timeline do."""
    prompt: int
    iteration: int


def why_not(session: Session) -> MihariError | None:
    if not session.coverage.restorable:
        return MihariError(
            "A script can't be branched, since it can't be restored part way. Run it again, or "
            "name an agent in it, as in file.py:agent."
        )
    if session.header is None or session.damaged:
        return MihariError("The journal is damaged, so the session can't be branched.")
    return None


class Points:
    """The places to branch from. Those inside a sub-agent are its caller's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._rows: list[Row] = []
        self.session = Session(folder.name, self._rows)
        self._points: dict[tuple[int, int], Point] = {}
        self._prompts = 0
        self._read()
        if refusal := why_not(self.session):
            raise refusal

    def _read(self) -> None:
        latest = None
        for count, record in enumerate(Reader(self.folder).read()):
            fold.apply(self.session, record)
            self._prompts += isinstance(record, r.Prompted)
            if isinstance(record, r.ModelStarted):
                iteration = self.session.model_calls[record.id].iteration
                if record.parent is None:
                    latest = Point(count, len(self._rows), self._prompts, iteration)
                if latest:
                    self._points[self._prompts, iteration] = latest

    def before_iteration(self, iteration: int, prompt: int | None = None) -> Point:
        """The point before an iteration of a prompt. Both count from 1; None is the latest."""
        prompt = prompt or self._prompts
        if (prompt, iteration) not in self._points:
            raise MihariError(
                "Prompt {prompt} of {prompts} has no iteration {iteration}. See: mihari show {id}",
                prompt=prompt,
                prompts=self._prompts,
                iteration=iteration,
                id=self.session.id,
            )
        return self._points[prompt, iteration]

    def before_row(self, position: int) -> Point:
        """The point before the iteration that this row of the timeline belongs to."""
        earlier = [point for point in self._points.values() if point.rows <= position]
        if not earlier:
            raise MihariError("The model had not been called yet at that point.")
        return earlier[-1]

    def before_call(self, call_id: str) -> Point:
        for position, row in enumerate(self._rows):
            if isinstance(row, Call) and row.id == call_id:
                return self.before_row(position)
        raise MihariError("Session {id} has no loop to go back from.", id=self.session.id)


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
    for record in _branch_notice(original, point, allowed_then):
        yield replace(record, at=now)


def _branch_notice(
    original: Session, point: Point, allowed_then: tuple[str, ...]
) -> Iterator[r.Record]:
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
    yield r.Renamed(
        tr(
            "Branch of {title}",
            title=title_of(original.title, original.prompt, original.agent.name),
        )
    )
