"""Telling this user's sessions from those that came from someone else."""

import contextlib
import os

from mihari import places
from mihari.session.state import Session
from mihari.words import MihariError


def own() -> str:
    """A random mark, made once for each Mihari folder."""
    path = places.home() / "origin"
    if not path.exists():
        draft = path.with_name(f".origin.{os.getpid()}")
        places.replace_file(draft, os.urandom(8).hex().encode())
        with contextlib.suppress(FileExistsError):  # Another process was first.
            os.link(draft, path)
        draft.unlink()
    return path.read_text()


class ForeignSessionError(MihariError):
    pass


def is_foreign(session: Session) -> bool:
    return session.header is None or session.header.origin != own()


def refuse_foreign(session: Session) -> None:
    """Raise for someone else's session, which would run whatever its journal names."""
    if session.header and is_foreign(session):
        agent = session.agent
        raise ForeignSessionError(
            "Someone else made session {id}. Going on would run {command} in {folder}, allowing: "
            "{rules}. If you trust that: mihari resume {id} --foreign",
            id=session.id,
            command=agent.command_line,
            folder=agent.folder,
            rules=", ".join(session.options.allow) or "-",
        )
