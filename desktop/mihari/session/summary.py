"""A session in brief, for lists. It is cached beside the journal once a run has ended."""

import contextlib
from pathlib import Path

import msgspec

from mihari import places
from mihari.session import journal
from mihari.session import records as r
from mihari.session.activity import activity_of
from mihari.session.question import Question
from mihari.session.state import Session
from mihari.words import MihariError, Words

Stamp = tuple[int, int]


class Summary(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    status: r.Status
    reason: r.Reason | None = None
    agent: str = ""
    name: str = ""
    title: str = ""
    prompt: str = ""
    last_prompt: str = ""
    """The start of the latest prompt, where that is not the first."""
    answer: str | None = None
    why: Words | None = None
    problem: r.Problem | None = None
    iterations: int = 0
    limit: int = 0
    tokens: int = 0
    cost: float | None = None
    estimated: bool = False
    known_cost: float = 0.0
    cost_by_day: dict[str, float] = {}
    seconds: float = 0.0
    questions: tuple[Question, ...] = ()
    created: float = 0.0
    updated: float = 0.0
    live: bool = False
    foreground: bool = False
    parkable: bool = False
    warning: bool = False
    damaged: bool = False
    unsupervised: bool = False
    batch: r.BatchRef | None = None
    activity: Words | None = None


class _Cached(msgspec.Struct):
    stamp: Stamp
    summary: Summary


_decode = msgspec.json.Decoder(_Cached).decode


def summarize(session: Session) -> Summary:
    return Summary(
        id=session.id,
        status=session.status,
        reason=session.reason,
        agent=session.agent.spec,
        name=session.agent.name,
        title=session.title,
        prompt=session.prompt,
        last_prompt="" if session.last_prompt == session.prompt else session.last_prompt[:1000],
        answer=session.answer,
        why=session.ending.why if session.ending else None,
        problem=session.ending.problem if session.ending else None,
        iterations=session.turn.iterations,
        limit=session.limit,
        tokens=session.spending.tokens,
        cost=session.spending.cost,
        estimated=session.spending.estimated,
        known_cost=session.spending.known_cost,
        cost_by_day=dict(session.spending.cost_by_day),
        seconds=session.seconds,
        questions=tuple(session.questions),
        created=session.created,
        updated=session.updated,
        live=session.live,
        foreground=session.run is not None and session.run.foreground,
        parkable=session.parkable,
        warning=session.banner is not None,
        damaged=session.damaged,
        unsupervised=session.unsupervised,
        activity=activity.what if (activity := activity_of(session)) else None,
        batch=session.header.batch if session.header else None,
    )


def stamp_of(folder: Path) -> Stamp:
    """A value that changes whenever the journal does."""
    status = journal.journal_of(folder).stat()
    return status.st_size, status.st_mtime_ns


def save(folder: Path, session: Session) -> None:
    if not session.live:
        cached = _Cached(stamp_of(folder), summarize(session))
        places.replace_file(folder / "summary.json", msgspec.json.encode(cached))


def cached(folder: Path) -> Summary | None:
    with contextlib.suppress(OSError, ValueError):
        entry = _decode((folder / "summary.json").read_bytes())
        if entry.stamp == stamp_of(folder) and entry.summary.id == folder.name:
            return entry.summary
    return None


def read(folder: Path) -> Summary:
    """A session's summary. One that can't be opened is given as failed, with the cause."""
    try:
        return cached(folder) or summarize(journal.load(folder, rows=False))
    except MihariError as error:
        problem = r.Problem(error.words)
        return Summary(folder.name, "failed", "error", name="?", problem=problem, damaged=True)
