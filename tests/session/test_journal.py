import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mihari import places
from mihari.session import journal, lock, restoring, summary
from mihari.session import records as r
from mihari.session.state import Call
from mihari.session.store import Store
from mihari.session.writer import Writer
from mihari.words import MihariError

SAMPLE = Path(__file__).parent / "format-1" / "0123456789"
WHOLE = journal.journal_of(SAMPLE).read_bytes()


def stored(content=WHOLE, id=SAMPLE.name):
    folder = shutil.copytree(SAMPLE, Store().root / id)
    journal.journal_of(folder).write_bytes(content)
    return folder


@pytest.mark.parametrize("content", [WHOLE, b"\xef\xbb\xbf" + WHOLE.replace(b"\n", b"\r\n\r\n")])
def test_a_journal_of_format_1_opens_whole(content):
    folder = stored(content)
    session = journal.load(folder)
    calls = [(row.tool, row.outcome) for row in session.rows if isinstance(row, Call)]
    assert calls == [("lookup", "ok")] * 3 + [("lookup", "blocked")] * 3 + [
        ("count", "ok"),
        ("delete", "pending"),
    ]
    assert (session.status, session.prompt, session.spending.tokens) == ("waiting", "Find 7.", 880)
    assert (session.damaged, session.spending.cost) == (False, pytest.approx(0.0028))
    assert [question.name for question in session.questions] == ["confirm"]
    own = restoring.recall(folder).histories[""]
    assert (len(own.messages), bytes(own.values["state/n"])) == (16, b"1")


def test_a_torn_last_line_is_dropped_and_the_next_record_starts_clean():
    folder = stored(WHOLE + b'{"type":"answered","quest')
    assert (journal.load(folder).status, journal.load(folder).damaged) == ("waiting", False)
    with Writer(folder) as writer:
        writer.append(r.Renamed("mine"))
    assert (journal.load(folder).title, journal.load(folder).damaged) == ("mine", False)


def test_a_damaged_line_is_reported_and_kept():
    lines = WHOLE.splitlines(keepends=True)
    content = b"".join([*lines[:5], b"\xff\x00garbage\n", *lines[5:]])
    folder = stored(content)
    with Writer(folder) as writer:
        writer.append(r.Renamed("mine"))
    session = journal.load(folder)
    assert (session.damaged, session.status) == (True, "waiting")
    assert any("Line 6" in str(row.text) for row in session.rows if isinstance(row, r.Notice))
    assert journal.journal_of(folder).read_bytes().startswith(content)


def test_sessions_that_cannot_open_are_listed_with_the_cause():
    newer = stored(WHOLE.replace(b'"format":1', b'"format":2'), "newer")
    headless = stored(b"?" + WHOLE, "headless")
    journal.journal_of(stored(id="hollow")).unlink()
    stored(b"", "empty")
    stored()
    listed = {each.id: each for each in Store().summaries()}
    assert "newer Mihari" in str(listed["newer"].problem.cause)
    assert [id for id, each in listed.items() if not each.damaged] == [SAMPLE.name]
    assert journal.load(headless).spending.tokens == 880
    for folder in (newer, headless):
        before = journal.journal_of(folder).read_bytes()
        with pytest.raises(MihariError):
            Writer(folder)
        assert journal.journal_of(folder).read_bytes() == before
        assert not lock.is_held(folder)


def test_a_session_runs_only_while_its_lock_is_held():
    folder = stored(b"".join(WHOLE.splitlines(keepends=True)[:8]))
    follower = journal.Follower(folder)
    with lock.Lock(folder):
        follower.poll()
        assert follower.session.status == "running"
        with pytest.raises(lock.BusyError):
            Writer(folder)
    follower.poll()
    assert (follower.session.status, follower.session.reason) == ("failed", "crash")
    rows = len(follower.session.rows)
    with Writer(folder):
        follower.poll()
    assert len(follower.session.rows) == rows == len(journal.load(folder).rows)


def test_lookers_do_not_take_each_other_for_a_supervisor():
    folder = stored()
    (places.private_folder(lock.locks_folder(folder.parent)) / folder.name).touch()
    with ThreadPoolExecutor(4) as lookers:
        assert not any(lookers.map(lock.is_held, [folder] * 400))


def test_taking_a_lock_stirs_its_file_for_watchers_that_looked_too_early():
    folder = stored()
    file = places.private_folder(lock.locks_folder(folder.parent)) / folder.name
    file.touch()
    os.utime(file, (0, 0))
    with lock.Lock(folder):
        assert file.stat().st_mtime > 0


def test_the_cached_summary_never_outlives_its_journal():
    folder = stored()
    with Writer(folder):
        pass
    assert summary.cached(folder) == summary.summarize(journal.load(folder))
    with journal.journal_of(folder).open("ab") as file:
        file.write(b'{"type":"run_ended","status":"stopped"}\n')
    assert summary.read(folder).status == "stopped"


def test_an_id_may_be_cut_short_while_it_is_unique():
    stored(id="ab12"), stored(id="ab34")
    assert Store().find(" AB1").name == "ab12"
    for prefix in ("ab", "", "../sessions"):
        with pytest.raises(MihariError):
            Store().find(prefix)
