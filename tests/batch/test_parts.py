import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from mihari.batch import control, export, orders, preflight, report, wording
from mihari.batch import journal as batch_journal
from mihari.batch import records as b
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.batch.runner import Backoff
from mihari.batch.task_file import TaskFile
from mihari.session import records as r
from mihari.session.lock import Lock
from mihari.session.options import Options
from mihari.session.state import UNKNOWN_AGENT
from mihari.session.store import Store
from mihari.session.summary import Summary
from mihari.words import MihariError, Words
from tests.support.bench import eventually


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "tasks.csv").write_text("prompt\none\n注文\n", encoding="utf-8")
    tasks = TaskFile(tmp_path / "tasks.csv")
    order = orders.new_batch(Store(), "demo:lookup", tasks, b.Terms())
    batch_journal.create(tmp_path / order.folder, order.new, order.prompts)
    return BatchJournal(tmp_path / order.folder)


def failed(cause, kind="agent", prompt="task"):
    return Summary("s", "failed", prompt=prompt, problem=r.Problem(Words(cause), kind=kind))


def test_ten_minutes_of_outage_cost_few_tasks_and_hours_of_it_end_the_batch():
    backoff, waited, lost = Backoff(), 0, 0
    while not backoff.give_up:
        backoff.record(failed(f"error {'x' * lost}", "unreachable"))
        waited, lost = waited + backoff.wait, lost + 1
        assert lost < 10 or waited > 600
    assert waited > 2 * 3600


def test_only_failures_in_a_row_that_are_alike_are_waited_out():
    backoff = Backoff()
    for cause in ("KeyError", "ValueError", "KeyError"):
        backoff.record(failed(cause))
    assert not backoff.wait
    for name in ("Ann", "Bo", "Cy"):
        backoff.record(failed(f"503 for {name} (request a{len(name)})", prompt=name))
    first = backoff.wait
    backoff.record(failed("503 for Di (request 9)", prompt="Di"), alone=False)
    assert backoff.wait == first > 0
    backoff.record(Summary("s", "halted", "loop"))
    assert not backoff.wait and not backoff.give_up


def test_denied_and_internal_tools_neither_ask_nor_give_hope():
    tools = [r.ToolInfo("read"), r.ToolInfo("wipe"), r.ToolInfo("out", trait="internal")]
    found = preflight.of_tools(tools, UNKNOWN_AGENT, Options(deny=("wipe",)))
    assert (found.asking, found.is_hopeless) == (["read"], True)
    found = preflight.of_tools(tools, UNKNOWN_AGENT, Options(allow=("read(id=A*)",)))
    assert (found.asking, found.is_hopeless) == (["read", "wipe"], False)
    assert found.exceptions == {"read": ["read(id=A*)"]}
    assert not preflight.of_tools(tools, UNKNOWN_AGENT, Options(allow=("read(id=A*)", "*"))).asking
    assert not preflight.of_tools([], UNKNOWN_AGENT, Options()).is_hopeless


def test_a_torn_line_loses_no_other_and_a_newer_format_is_refused(opened):
    record = batch_journal.journal_of(opened.folder)
    with record.open("ab") as file:
        file.write(b'{"type":"spent","tok')
    opened.append(b.Spent(7, 0.5))
    assert (opened.state.spending.tokens, BatchJournal(opened.folder).state.cost) == (7, 0.5)
    record.write_text('{"type":"other","format":2}\n')
    with pytest.raises(MihariError, match="newer Mihari"):
        BatchJournal(opened.folder)


def test_a_task_whose_session_was_deleted_is_not_taken_for_one_not_begun(opened):
    opened.append(b.Assigned(1, "gone", begun=True))
    opened.append(b.Assigned(2, "never-started"))
    assert [task.status for task in report.read(opened.folder).tasks] == ["deleted", "pending"]


def test_work_that_comes_as_a_runner_ends_is_seen_by_one_side(opened):
    opened.append(b.Began(b.Terms()))
    with Lock(opened.folder):
        assert control.requeue(opened.folder, [1])
        opened.append(b.Ended("finished"), unless_changed=True)
        assert (opened.state.is_closed, opened.state.requeued) == (False, {1})
    opened.append(b.Ended("finished"), unless_changed=True)
    leaving = Lock(opened.folder)
    with ThreadPoolExecutor() as asker:
        is_taken = asker.submit(control.requeue, opened.folder, [2])
        eventually(opened.poll)
        leaving.release()
    assert not is_taken.result()


def test_taking_up_parked_tasks_keeps_why_the_batch_ended(opened):
    trouble = b.Ended("trouble", Words("No credentials."))
    for record in (trouble, b.Began(b.Terms(), waking=True), b.Ended("finished")):
        opened.append(record)
    assert wording.notice(report.read(opened.folder)) == "No credentials."


def test_a_new_batch_never_takes_the_id_of_an_old_one(opened, monkeypatch):
    ids = iter([opened.folder.name.removeprefix("batch-"), "c0ffee"])
    monkeypatch.setattr(batch_store.os, "urandom", lambda _: bytes.fromhex(next(ids)))
    assert batch_store.new_folder(Store()).name == "batch-c0ffee"


def test_someone_elses_batch_can_only_be_read(opened, isolated):
    (isolated / "home" / "origin").write_text("another")
    with pytest.raises(MihariError, match="Someone else made"):
        control.requeue(opened.folder, [1])


@pytest.mark.parametrize(
    ("answer", "cell"),
    [
        ('注文, "1"\n- two', '注文, "1"\n- two'),
        ("=1+1", "'=1+1"),
        (" \t@SUM(A1)", "' \t@SUM(A1)"),
        ("- 1", "'- 1"),
        ("＋1", "'＋1"),
        ("a;=1\n-2+3", "a;'=1\n'-2+3"),
        ("😀" * 20_000, "😀" * 16_000 + "…"),
    ],
    ids=lambda text: text[:10],
)
def test_export_keeps_text_as_text(opened, tmp_path, answer, cell):
    opened.append(b.Assigned(1, "s", begun=True))
    results = report.build(opened, lambda id: Summary(id, "done", answer=answer, cost=2e-5))
    export.save(results, tmp_path / "out.csv")
    export.save(results, tmp_path / "out.jsonl")
    content = (tmp_path / "out.csv").read_bytes()
    first, second = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert content.startswith(b"\xef\xbb\xbftask,")
    assert (first["answer"], first["cost"]) == (cell, "0.000020")
    assert (second["prompt"], second["status"]) == ("注文", "pending")
    assert json.loads((tmp_path / "out.jsonl").read_bytes().splitlines()[0])["answer"] == answer


@pytest.mark.parametrize("name", ["tasks.csv", "out.xlsx", "missing/out.csv"])
def test_export_refuses_a_wrong_place(opened, tmp_path, name):
    with pytest.raises(MihariError, match=name.rpartition("/")[2]):
        export.save(report.read(opened.folder), tmp_path / name)
    assert (tmp_path / "tasks.csv").read_text(encoding="utf-8") == "prompt\none\n注文\n"
