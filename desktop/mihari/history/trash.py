"""Moving sessions and batches to the system's trash."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from mihari.batch import records as b
from mihari.batch import report
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.guard.limits import parse_duration
from mihari.session import agent_processes, lock, summary
from mihari.session.journal import journal_of
from mihari.session.store import Store
from mihari.session.summary import Summary
from mihari.words import MihariError


class InUseError(MihariError):
    pass


def delete(folder: Path) -> None:
    if not journal_of(folder).exists() and any(folder.glob("*")):
        raise MihariError(
            "{path} has no journal, so it may not be a session. It was left as it is.",
            path=str(folder),
        )
    with _held(folder) as session:
        _close_task(Store(folder.parent), session)
        _to_trash(folder)


def delete_batch(folder: Path) -> None:
    """Move a batch to the trash, with every session that it started."""
    store = batch_store.store_of(folder)
    _delete_batch(folder, _by_batch(store, store.summaries())[folder], _trials_kept(store))


def parse_age(text: str) -> float:
    """An age in seconds. A bare 30 is refused: it would be read as seconds, and meant as days."""
    with contextlib.suppress(MihariError):
        if text.strip()[-1:].isalpha():
            return parse_duration(text)
    raise MihariError("{value} is not an age with its unit, such as 30d or 12h.", value=repr(text))


def older_than(store: Store, sessions: Iterable[Summary], seconds: float) -> list[Summary]:
    """The finished ones in which nothing has happened for so long. An unreadable one has no age.

    Of a batch's tasks, all or none.
    """
    before, known = time.time() - seconds, {each.id: each for each in sessions}
    old = {id for id, each in known.items() if 0 < each.updated < before and _is_finished(each)}
    going: set[Path] = set()
    for folder, tasks in _by_batch(store, known.values()).items():
        if folder is None:
            continue
        if all(each.id in old for each in tasks) and _has_ended(folder, known):
            going.add(folder)
        else:
            old -= {each.id for each in tasks}
    kept = {trial for folder, trial in _trials_kept(store).items() if folder not in going}
    listed = (each for each in known.values() if each.id in old)
    return [each for each in listed if not (each.batch and each.batch.id in kept)]


def clear_out(store: Store, shown: Iterable[Summary]) -> list[Summary]:
    """Trash what the person was shown, but for any that was used since. Returns those that went."""
    groups, gone = _by_batch(store, shown), []
    for old in groups.pop(None, []):
        folder = store.root / old.id
        with contextlib.suppress(InUseError), _held(folder) as session:
            if session.updated == old.updated and not session.questions:
                _to_trash(folder)
                gone.append(old)
    now, trials_kept = _by_batch(store, store.summaries() if groups else ()), _trials_kept(store)
    for batch in sorted(filter(None, groups), key=lambda each: each not in trials_kept):
        if _ages(now[batch]) == _ages(groups[batch]):
            with contextlib.suppress(InUseError):
                _delete_batch(batch, now[batch], trials_kept)
                trials_kept.pop(batch, None)
                gone += groups[batch]
    return gone


def _ages(sessions: Iterable[Summary]) -> dict[str, float]:
    return {each.id: each.updated for each in sessions}


def _is_finished(session: Summary) -> bool:
    return not (session.live or session.questions or session.damaged)


def _has_ended(batch: Path, sessions: dict[str, Summary]) -> bool:
    with contextlib.suppress(MihariError):
        found = report.build(BatchJournal(batch), sessions.get)
        return not (found.has_runner or found.counts["pending"])
    return False


def _by_batch(store: Store, sessions: Iterable[Summary]) -> dict[Path | None, list[Summary]]:
    """Group sessions by batch. Under None are those of no batch that is still there."""
    batches = {folder.name: folder for folder in batch_store.folders(store)}
    groups: dict[Path | None, list[Summary]] = defaultdict(list)
    for each in sessions:
        groups[batches.get(each.batch.id) if each.batch else None].append(each)
    return groups


def _trials_kept(store: Store) -> dict[Path, str]:
    """Each batch that keeps a trial's tasks, and that trial's id."""
    return {
        folder: plan.kept_from
        for folder, plan in batch_store.plans(store).items()
        if plan.kept_from
    }


def _delete_batch(folder: Path, tasks: list[Summary], trials_kept: dict[Path, str]) -> None:
    store = batch_store.store_of(folder)
    for keeper, trial in trials_kept.items():
        if trial == folder.name:
            raise InUseError(
                "{batch} keeps tasks of {id}. Delete that first.", batch=keeper.name, id=trial
            )
    try:
        with lock.Lock(folder):
            if any(lock.is_held(store.root / each.id) for each in tasks):
                raise lock.BusyError
            _to_trash(folder)  # First: however far this gets, nothing is left to resume.
    except lock.BusyError:
        raise InUseError("{id} is running. Stop it first.", id=folder.name) from None
    except OSError as error:
        raise _still_there(folder, error) from error
    for each in tasks:
        with _held(store.root / each.id):
            _to_trash(store.root / each.id)


def _close_task(store: Store, session: Summary) -> None:
    """Record that a task has begun, or a resume would run it again once its session is gone."""
    batch = batch_store.folder_of(store, session.batch)
    if not (batch and session.batch):
        return
    if lock.is_held(batch):
        raise InUseError(
            "Session {id} is a task of {batch}, which is running.", id=session.id, batch=batch.name
        )
    with contextlib.suppress(MihariError):  # One that can't be read can't be resumed.
        batch_journal, task = BatchJournal(batch), session.batch.task
        assigned = batch_journal.state.assigned.get(task)
        if assigned and assigned.session == session.id and not assigned.begun:
            batch_journal.append(b.Assigned(task, session.id, begun=True), sync=True)


@contextlib.contextmanager
def _held(folder: Path) -> Iterator[Summary]:
    try:
        with lock.Lock(folder):
            yield summary.read(folder)
    except lock.BusyError:
        raise InUseError("Session {id} is running. Stop it first.", id=folder.name) from None
    except OSError as error:
        raise _still_there(folder, error) from error


def _to_trash(folder: Path) -> None:
    from send2trash import send2trash

    agent_processes.refuse_caller()
    try:
        send2trash(folder)
    except OSError as error:
        raise _still_there(folder, error) from error


def _still_there(folder: Path, error: OSError) -> MihariError:
    return MihariError(
        "{id} could not be moved to the trash, and is still there: {cause}",
        id=folder.name,
        cause=error.strerror or str(error),
    )
