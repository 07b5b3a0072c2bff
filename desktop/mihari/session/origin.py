"""Telling this user's sessions from those that came from someone else."""

import contextlib
import os

from mihari import places
from mihari.session.state import Session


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


def is_foreign(session: Session) -> bool:
    return session.header is None or session.header.origin != own()
