import csv
import json
import os
import select
import signal
import sys

import pytest

from mihari.session.store import Store
from tests.support.bench import eventually
from tests.support.night_shift import AGENT, batch_of, latest, statuses
from tests.support.systems import posix_only

ALLOW = ("--allow", "lookup")
NOTIFY = f'"{sys.executable}" -c "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"'
NOTIFY += " >> notices"


def column(finished, name="status"):
    return [task[name] for task in finished.json]


def test_a_night_and_the_morning_after(mihari):
    hostile = "ok $(touch pwned) 注文"
    batch = batch_of(mihari, "loop", "refund", hostile)
    more = ["--notify", NOTIFY, "--price", "1000/0", "-o", "out.csv", "--json"]
    night = mihari(*batch, *ALLOW, "--jobs", 2, *more)
    assert night.code == 3
    assert column(night) == ["halted", "waiting", "done"]
    assert column(night, "reason") == ["loop", None, None]
    assert night.json[2]["answer"] == f"Did {hostile}"
    assert "would ask, and a task that calls one waits: refund" in night.err
    assert "$10.00 or 20M tokens" in night.err and "\x1b" not in night.err
    assert not mihari.processes() and "refund" not in mihari.effects
    notices = [json.loads(line) for line in (mihari.folder / "notices").read_bytes().splitlines()]
    assert [notice["event"] for notice in notices] == ["waiting", "ended"]
    assert [task["task"] for task in notices[1]["review"]] == [2, 1]
    assert not (mihari.folder / "pwned").exists()

    id, spent = latest().id, latest().state.cost
    assert spent == pytest.approx(sum(column(night, "cost")))
    mihari("answer", night.json[1]["id"], "allow")
    eventually(lambda: statuses() == ["halted", "done", "done"])
    assert latest().state.cost == pytest.approx(spent + 0.1)
    mihari("batches", "export", id, "out.csv")
    with (mihari.folder / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["answer"] for row in csv.DictReader(file)][1] == "Did refund"

    again = mihari("batches", "again", id.removeprefix("batch-")[:3], 3)
    assert "Halted (loop)" in again.out.splitlines()[1]
    assert (mihari.effects.count(hostile), mihari.effects.count("refund")) == (2, 1)
    assert mihari("batches", "--json").json[0]["counts"] == {"halted": 1, "done": 2}


def test_parked_tasks_that_a_new_rule_frees_take_turns_for_the_slots(mihari):
    batch = batch_of(mihari, "hold 1", "refund 2", "ok 3")
    more = "--anyway", "--jobs", 3, "--notify", NOTIFY, "-o", "out.csv"
    assert mihari(*batch, *more).code == 3 and statuses() == ["waiting"] * 3
    assert mihari("batches", "resume", latest().id, "--jobs", 1).code == 3
    delivered = {name: (mihari.folder / name).read_bytes() for name in ("notices", "out.csv")}

    assert mihari("rules", batch[1], *ALLOW).code == 0
    eventually(lambda: mihari.effects == ["hold 1"])
    assert [task.is_live for task in latest().tasks] == [True, False, False]
    mihari.release("go")
    eventually(lambda: not mihari.processes())
    first, _, third = (mihari.session(Store().root / task.session.id) for task in latest().tasks)
    assert statuses() == ["done", "waiting", "done"] and third.run.at >= first.updated
    assert mihari.effects == ["hold 1", "ok 3"]
    assert delivered == {name: (mihari.folder / name).read_bytes() for name in delivered}


def test_a_trial_never_advises_allowing_what_a_misspelt_rule_was_to_deny(mihari):
    trial = mihari(*batch_of(mihari, "ok 1"), *ALLOW, "--deny", "lookup(promt=ok*)", "--try", 1)
    assert "can skip this question: The rule lookup(promt=ok*)" in trial.err
    assert "Rules needed" not in trial.err and not mihari.effects


def test_nothing_runs_if_all_tools_would_ask_but_a_trial_names_the_rules(mihari):
    batch = batch_of(mihari, "ok 1", "ok 2", "ok 3", "ok 4")
    refused = mihari(*batch, "--notify", NOTIFY)
    assert refused.code == 2 and "--allow lookup --allow refund" in refused.err
    assert json.loads((mihari.folder / "notices").read_bytes())["event"] == "refused"
    assert not Store().ids() and not latest()
    trial = mihari(*batch, "--try", 1, "--price", "1000/0")
    assert "Rules needed: --allow lookup\n" in trial.err
    assert "all 4 tasks: 440 tokens, cost $0.40" in trial.err
    assert statuses() == ["stopped"] and not mihari.effects
    assert not any(each.questions for each in Store().summaries())


def test_after_a_trial_no_task_runs_twice_and_stop_withdraws_questions(mihari):
    batch = (*batch_of(mihari, "ok 1", "refund 2", "ok 3"), "--allow", "lookup(prompt=ok*)")
    trial = mihari(*batch, "--try", 2, "--jobs", 2)
    tried = latest().id
    assert statuses() == ["done", "stopped"]
    assert "lookup would ask, except for lookup(prompt=ok*)" in trial.err
    assert "A trial is real" in trial.err and f"--keep {tried}" in trial.err
    assert "not a trial of" in mihari(*batch, "--prompt", "ok {line}", "--keep", tried).err

    whole = mihari(*batch, "--keep", tried, "--jobs", 2, "--json")
    assert column(whole) == ["done", "waiting", "done"]
    assert mihari.effects == ["ok 1", "ok 3"]
    assert mihari("stop", latest().id).code == 0
    assert statuses() == ["done", "stopped", "done"]


def test_bad_input_is_found_before_anything_runs(mihari):
    _, agent, tasks = batch_of(mihari, "ok")
    (mihari.folder / "bad.csv").write_text("id,prompt\n1,ok\n2,a,b\n")
    (mihari.folder / "kinds.csv").write_text("Kind\nok\n")
    broken = mihari.agent("import nowhere", "broken.py", prelude="")
    for arguments, message in [
        ((agent, "bad.csv"), "Line 3"),
        ((agent, "kinds.csv"), '--prompt "Look up {Kind}"'),
        ((agent, tasks, "--encoding", "utf-32"), "--encoding cp932"),
        ((agent, tasks, "--jobs", 65), "At most 64"),
        ((agent, tasks, "-o", "out.xls"), ".csv or .jsonl"),
        ((broken, tasks), "No module named 'nowhere'"),
    ]:
        refused = mihari("batch", *arguments, *ALLOW, "--json")
        assert (refused.code, refused.out) == (2, "") and message in refused.err
    assert not Store().ids()


@pytest.mark.parametrize("how", [pytest.param("interrupt", marks=posix_only), "kill", "id", "all"])
def test_a_batch_that_was_cut_off_resumes_with_the_tasks_not_begun(mihari, how):
    batch = batch_of(mihari, "hold", "ok")
    runner = mihari.start(*batch, *ALLOW, "--json", "-o", "out.jsonl")
    eventually(lambda: mihari.effects == ["hold"])
    if how in ("id", "all"):
        twin = mihari(*batch, *ALLOW)
        assert twin.code == 2 and f"still running as {latest().id}" in twin.err
        assert mihari("stop", "--all" if how == "all" else latest().id).code == 0
        assert statuses() == ["stopped", "pending"]
    elif how == "kill":
        runner.kill()
    else:
        runner.send_signal(signal.SIGINT)
    cut_off = mihari.finish(runner)
    if how != "kill":
        assert (cut_off.code, column(cut_off)) == (3, ["stopped", "pending"])
        assert not mihari.processes()
    resumed = mihari.start("batches", "resume", latest().id, "--json")
    mihari.release("go")
    resumed = mihari.finish(resumed)
    assert column(resumed) == ["done" if how == "kill" else "stopped", "done"]
    assert resumed.code == (0 if how == "kill" else 3)
    assert mihari.effects == ["hold", "ok"]
    assert '"done"' in (mihari.folder / "out.jsonl").read_text().splitlines()[-1]


def test_the_budget_holds_across_jobs_and_for_a_task_answered_later(mihari):
    batch = batch_of(mihari, "refund", "loop 1", "loop 2", "ok")
    runner = mihari.start(*batch, *ALLOW, "--jobs", 2, "--budget-tokens", 600, "--json")
    night = mihari.finish(runner)
    assert "budget of 600 tokens is spent" in night.err
    assert column(night)[3] == "pending" and "tokens" in column(night, "reason")
    assert 600 <= sum(column(night, "tokens")) < 600 + 2 * 110
    spent = latest().state.spending.tokens
    if night.json[0]["status"] == "waiting":  # Else it was slow to start, and the rest spent it.
        mihari("answer", night.json[0]["id"], "allow")
    eventually(lambda: statuses()[0] == "halted")
    assert latest().state.spending.tokens == spent
    more = mihari("batches", "resume", latest().id, "--budget-tokens", "2k", "--json")
    assert column(more)[3] == "done"


def test_an_outage_is_waited_out_and_bad_credentials_end_the_batch(mihari):
    batch = batch_of(mihari, "outage 1", "outage 2", "outage 3", "expired", "ok")
    night = mihari(*batch, *ALLOW, "--json")
    assert column(night) == ["failed"] * 4 + ["pending"]
    assert "the next one waits until" in night.err
    assert "The batch stopped, as every task would fail. The model's credentials" in night.err
    third, fourth = (task.session for task in latest().tasks[2:4])
    assert fourth.created - third.updated >= 2


def test_a_script_cant_be_parked_so_its_task_ends_for_review(mihari):
    *_, tasks = batch_of(mihari, "ok", "ok too")
    script = mihari.folder / "agent.py"
    script.write_text(script.read_text() + "agent(sys.argv[1])\n")
    night = mihari("batch", script, tasks, "--json", "--", "{prompt}")
    assert (column(night), night.json[0]["reason"]) == (["halted", "pending"], "question")
    assert "--allow lookup --allow refund" in night.err and not mihari.effects


@posix_only
def test_a_terminal_gets_a_bar(mihari):
    screen, terminal = pytest.importorskip("pty").openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    runner = mihari.start("batch", "demo:night", "--try", 2, stderr=terminal, env=environment)
    shown = b""
    while b"mihari batches again" not in shown:
        assert select.select([screen], [], [], 60)[0], shown
        shown += os.read(screen, 65536)
    assert "Order A-1043" in mihari.finish(runner).out
    assert "━".encode() in shown and b"2/2" in shown and b"1 done" in shown
    os.close(screen)
    os.close(terminal)


def test_a_batch_withdraws_the_question_that_a_killed_trial_left(mihari):
    batch = batch_of(mihari, "hold")
    mihari.agent(AGENT.replace('f"Did {prompt}"', 'call("refund", prompt=prompt)'))
    runner = mihari.start(*batch, *ALLOW, "--try", 1)
    eventually(lambda: mihari.effects == ["hold"])
    runner.kill()
    mihari.release("go")
    eventually(lambda: statuses() == ["waiting"] and not latest().tasks[0].is_live)
    whole = mihari(*batch, *ALLOW, "--json")
    assert [each.id for each in Store().summaries() if each.questions] == column(whole, "id")
