"""Moving sessions to the system's trash."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from mihari.guard.limits import parse_duration
from mihari.session import lock, summary
from mihari.session.store import Store
from mihari.session.summary import Summary
from mihari.supervisor.batch import shelf
from mihari.words import MihariError


class InUseError(MihariError):
    pass


def delete(folder: Path) -> None:
    with _held(folder) as session:
        _to_trash(folder, session)


def parse_age(text: str) -> float:
    """Seconds. A bare 30 is refused: it would be taken for seconds, and meant as days."""
    with contextlib.suppress(MihariError):
        if text.strip()[-1:].isalpha():
            return parse_duration(text)
    raise MihariError("{value} is not an age with its unit, such as 30d or 12h.", value=repr(text))


def older_than(sessions: Iterable[Summary], seconds: float) -> list[Summary]:
    """The finished ones in which nothing has happened for so long. An unreadable one has no age."""
    before = time.time() - seconds
    return [each for each in sessions if 0 < each.updated < before and _is_finished(each)]


def clear_out(store: Store, shown: Iterable[Summary]) -> list[Summary]:
    """Trash what the person was shown, but for any that was used since. Returns those that went."""
    gone = []
    for old in shown:
        folder = store.root / old.id
        with contextlib.suppress(InUseError), _held(folder) as session:
            if session.updated == old.updated and not session.questions:
                _to_trash(folder, session)
                gone.append(old)
    return gone


def _is_finished(session: Summary) -> bool:
    return not (session.live or session.questions)


@contextlib.contextmanager
def _held(folder: Path) -> Iterator[Summary]:
    try:
        with lock.Lock(folder):
            yield summary.read(folder)
    except lock.BusyError:
        raise InUseError("Session {id} is running. Stop it first.", id=folder.name) from None


def _to_trash(folder: Path, session: Summary) -> None:
    from send2trash import send2trash

    batch = session.batch
    if batch and batch.id in (each.name for each in shelf.running(Store(folder.parent))):
        raise InUseError(
            "Session {id} is a task of {batch}, which is running.", id=folder.name, batch=batch.id
        )
    try:
        send2trash(folder)
    except OSError as error:
        raise MihariError(
            "Session {id} could not be moved to the trash, and is still there: {cause}",
            id=folder.name,
            cause=error.strerror or str(error),
        ) from error
