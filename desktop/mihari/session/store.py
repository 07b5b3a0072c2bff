"""The folder of sessions."""

import contextlib
import os
from pathlib import Path

from mihari import places
from mihari.session import summary
from mihari.session.summary import Summary
from mihari.words import MihariError

BATCH_PREFIX = "batch-"


def is_batch_id(text: str) -> bool:
    return text.strip().lower().startswith(BATCH_PREFIX)


class Store:
    def __init__(self, root: Path | None = None) -> None:
        self.root = root.resolve() if root else places.home() / "sessions"

    def new_folder(self) -> Path:
        """A name for a session. Its supervisor makes the folder."""
        return self.root / os.urandom(5).hex()

    def ids(self) -> list[str]:
        with contextlib.suppress(FileNotFoundError), os.scandir(self.root) as entries:
            return [entry.name for entry in entries if entry.name[0] != "." and entry.is_dir()]
        return []

    def find(self, prefix: str) -> Path:
        """The session whose id is, or alone begins with, `prefix`."""
        prefix = prefix.strip()
        found = sorted(id for id in self.ids() if prefix and id.lower().startswith(prefix.lower()))
        if len(found) == 1 or prefix in found:
            return self.root / (prefix if prefix in found else found[0])
        if not found:
            raise MihariError("There is no session {id}. See: mihari list", id=prefix)
        raise MihariError(
            "{id} could mean {count} sessions: {ids}",
            id=prefix,
            count=len(found),
            ids=", ".join(found[:8]),
        )

    def summaries(self) -> list[Summary]:
        """All sessions in brief, newest first."""
        found = [summary.read(self.root / id) for id in self.ids()]
        return sorted(found, key=lambda each: each.created, reverse=True)
