import shutil
import time

import pytest
from msgspec.structs import replace

from mihari.batch import journal as batch_journal
from mihari.batch import records as b
from mihari.batch import report
from mihari.batch import store as batch_store
from mihari.history import trash
from mihari.session import journal, lock
from mihari.session import records as r
from mihari.session.lock import Lock
from mihari.session.question import Approval
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.supervisor import control
from mihari.words import MihariError, say
from tests.support.journals import approval, done, parked, store
from tests.support.trash import own_trash

DAY = 86_400


@pytest.fixture
def trashed(isolated, monkeypatch):
    return own_trash(isolated, monkeypatch)


@pytest.fixture
def aged(tmp_path):
    def make(id, days, *records):
        fresh = journal.Reader(store(id, *records, into=Store(tmp_path))).read()
        at = time.time() - days * DAY
        write_journal(Store().root / id, [replace(each, at=at) for each in fresh])
        return Store().root / id

    return make


def test_delete_goes_to_the_trash_and_never_takes_a_running_session(mihari, trashed, isolated):
    folder = store("kept", *done())
    with Lock(folder):
        refused = mihari("delete", "kept")
    assert (refused.code, trashed()) == (2, []) and "is running" in refused.err
    assert mihari("delete", "kept", "unknown").code == 2 and folder.exists()

    assert mihari("delete", "kept").code == 0

    assert (trashed(), Store().ids()) == (["kept"], [])
    assert journal.load(isolated / "data/Trash/files/kept").answer == "Found it."


def test_a_trash_that_cannot_be_written_loses_nothing(trashed, isolated):
    (isolated / "data").write_text("in the way")
    with pytest.raises(MihariError, match="is still there"):
        trash.delete(store("kept", *done()))
    assert Store().ids() == ["kept"]


def test_clear_shows_first_and_takes_only_the_old_and_finished(mihari, trashed, aged):
    question = Approval("q1", say("Run it?"), parkable=True)
    aged("old", 40, *done())
    aged("recent", 20, *done())
    aged("waiting", 40, r.Asked(question), r.RunEnded("waiting"))
    (Store().root / "unreadable").mkdir()
    with Lock(aged("running", 40)):
        shown = mihari("clear", "--older-than", "30d", "--json")
        assert ([each["id"] for each in shown.json], trashed()) == (["old"], [])
        assert "with its unit" in mihari("clear", "--older-than", "30", "--yes").err
        assert mihari("clear", "--older-than", "30d", "--yes").code == 0
    assert trashed() == ["old"]


def test_what_was_used_after_it_was_shown_stays(trashed, aged):
    touched, resumed, _ = (aged(id, 40, *done()) for id in ("touched", "resumed", "idle"))
    shown = trash.older_than(Store(), Store().summaries(), 30 * DAY)
    control.rename(touched, "Keep me")
    with Lock(resumed):
        assert [each.id for each in trash.clear_out(Store(), shown)] == trashed() == ["idle"]


@pytest.fixture
def batch(aged):
    def make(name, *ages, pending=0, begun=True, kept_from=""):
        folder = batch_store.root_of(Store()) / f"batch-{name}"
        assigned = [b.Assigned(n, f"{name}{n}", begun) for n in range(1, len(ages) + 1)]
        for each, days in zip(assigned, ages, strict=True):
            session = aged(each.session, days, *done())
            header, *rest = journal.Reader(session).read()
            shutil.rmtree(session)
            write_journal(
                session, [replace(header, batch=r.BatchRef(folder.name, each.task)), *rest]
            )
        count = len(ages) + pending
        plan = b.Planned(b.FORMAT, header, "tasks.txt", "", count, kept_from=kept_from)
        batch_journal.create(folder, plan, ["ok"] * count, assigned)
        return folder

    return make


def test_a_batch_is_deleted_with_its_sessions_and_never_while_it_runs(mihari, trashed, batch):
    folder, _ = batch("a", 1, 1), batch("b", 1)
    for running in (folder, Store().root / "a2"):
        with Lock(running):
            assert "is running" in mihari("delete", "batch-a").err and not trashed()
    assert mihari("delete", "batch-a").code == 0
    assert (sorted(trashed()), Store().ids()) == (["a1", "a2", "batch-a"], ["b1"])


def test_clearing_takes_a_finished_batch_whole_or_not_at_all(trashed, batch):
    batch("old", 40, 50)
    batch("mixed", 40, 1, kept_from="batch-needed")
    batch("unfinished", 40, pending=1)
    batch("touched", 40, 40)
    with pytest.raises(MihariError, match="batch-mixed keeps tasks"):
        trash.delete_batch(batch("needed", 40))
    shown = trash.older_than(Store(), Store().summaries(), 30 * DAY)
    assert sorted(each.id for each in shown) == ["old1", "old2", "touched1", "touched2"]
    control.rename(Store().root / "touched2", "Keep me")
    trash.clear_out(Store(), shown)
    assert sorted(trashed()) == ["batch-old", "old1", "old2"]


def test_a_deleted_task_of_a_killed_runner_is_not_run_again(trashed, batch):
    folder = batch("a", 1, begun=False)
    trash.delete(Store().root / "a1")
    assert report.read(folder).tasks[0].status == "deleted"


def test_a_folder_that_is_no_session_and_a_damaged_one_stay(trashed, aged):
    photos = Store().root / "photos"
    photos.mkdir(parents=True)
    (photos / "cat.jpg").touch()
    with pytest.raises(MihariError, match="may not be a session"):
        trash.delete(photos)
    assert (photos / "cat.jpg").exists()

    aged("whole", 40, *done())
    with journal.journal_of(aged("damaged", 40, *done())).open("ab") as lines:
        lines.write(b"garbage\n")
    assert [each.id for each in trash.older_than(Store(), Store().summaries(), DAY)] == ["whole"]


def test_a_folder_that_cannot_be_locked_gives_a_message(mihari):
    folder = parked("stuck", approval())
    shutil.rmtree(lock.locks_folder(folder.parent), ignore_errors=True)
    lock.locks_folder(folder.parent).touch()  # Root would ignore a read-only folder.
    refused = mihari("delete", "stuck")
    assert (refused.code, "is still there" in refused.err, folder.exists()) == (2, True, True)
