"""Reading the folders that Strands' own session managers write, with no framework imported.

They are converted into journals in a private temporary folder, and never written to.
"""

import re
import tempfile
from pathlib import Path

from mihari.history.strands_files.layout import conversations_in
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.words import MihariError

ORIGIN = "strands"


class ReadOnlyStore(Store):
    """Its journals last as long as it does."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self._temporary = tempfile.TemporaryDirectory(prefix="mihari-")
        super().__init__(Path(self._temporary.name))

    def new_folder(self) -> Path:
        raise self.refusal()

    def refusal(self) -> MihariError:
        return MihariError(
            "{folder} was written by Strands, so its sessions can only be listed, shown and "
            "exported. Go back to your own sessions for anything else.",
            folder=str(self.source),
        )

    def close(self) -> None:
        self._temporary.cleanup()


def place_of(store: Store) -> Path:
    """The folder as the person knows it."""
    return store.source if isinstance(store, ReadOnlyStore) else store.root


def is_read_only(session: Session) -> bool:
    return session.header is not None and session.header.origin == ORIGIN


def open_folder(folder: Path) -> Store:
    """Mihari's own sessions as they are, or a copy of Strands' to read."""
    conversations = conversations_in(folder.resolve())
    if not conversations:
        return Store(folder)
    from mihari.history.strands_files.convert import records_of

    store = ReadOnlyStore(folder.resolve())
    for conversation in conversations:
        id = name = re.sub(r"\W+", "-", conversation.title.lower())[:60].strip("-") or "session"
        twins = 1
        while (store.root / id).exists():
            twins += 1
            id = f"{name}-{twins}"
        write_journal(store.root / id, records_of(conversation, id, ORIGIN))
    return store
