"""What every export and notice of a session hides."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from mihari.agents import keys
from mihari.render import display
from mihari.render.masking import Masker, asks_for_secret
from mihari.session import journal, origin
from mihari.session.answers import AskedQuestion
from mihari.session.records import Header
from mihari.session.state import Call, Session
from mihari.words import MihariError


def agent_keys(header: Header | None, sources: Iterable[str]) -> set[str]:
    """The keys to mask, with those of the agent's `.env` unless someone else chose where it is."""
    return keys.known_keys(sources if header and header.origin == origin.own() else ())


def masker_for(session: Session, known: set[str] | None = None) -> Masker:
    """A session's masker. `known` are the agent's keys, if the caller has looked them up."""
    rows = session.rows or []
    calls = [row for row in rows if isinstance(row, Call)]
    arguments = [args for call in calls for args in (call.args, call.original_args)]
    typed = filter(None, (secret_answer(row) for row in rows if isinstance(row, AskedQuestion)))
    known = agent_keys(session.header, session.agent.key_sources) if known is None else known
    return Masker([*known, *session.keys_seen, *typed], arguments)


def masker_at(folder: Path, known: set[str] | None = None) -> Masker:
    """The masker of a stored session. One that can't be read adds nothing of its own."""
    session = Session(folder.name)
    with contextlib.suppress(MihariError):
        session = journal.load(folder)
    return masker_for(session, known)


def secret_answer(asking: AskedQuestion) -> str | None:
    answer = asking.answer
    if answer and answer.verdict == "text" and asks_for_secret(str(asking.question.text)):
        return display.as_text(answer.value)
    return None
