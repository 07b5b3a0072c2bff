import os
import shutil
import signal
import time

import psutil
import pytest

from mihari.session.store import Store
from mihari.supervisor import control, prepare
from tests.support.bench import eventually
from tests.support.stuck_agents import STATES
from tests.support.systems import posix_only


def stuck(mihari, code, *options):
    running = mihari.start("run", mihari.agent(code), "go", "--allow", "*", "--json", *options)
    eventually(lambda: "there" in mihari.effects)
    return running


def others(mihari, running):
    return [process for process in mihari.processes() if process.pid != running.pid]


@pytest.mark.parametrize("state", STATES)
def test_stop_leaves_no_process(mihari, state):
    running = stuck(mihari, STATES[state])
    control.stop(mihari.latest)
    assert others(mihari, running) == []
    finished = mihari.finish(running)
    assert (finished.code, finished.json["status"]) == (4, "stopped")
    if state.startswith(("tool", "orphan", "MCP")):
        assert finished.outcomes == [("work", "unknown")]
        assert "Cut off: work" in finished.err
    assert len(mihari.requests) <= 1


@posix_only
@pytest.mark.parametrize(
    ("state", "how"), [("model hung", signal.SIGINT), ("tool asleep", signal.SIGTERM)]
)
def test_a_signal_is_stop_and_the_session_takes_a_new_prompt(mihari, state, how):
    running = stuck(mihari, STATES[state])
    control.message(mihari.latest, "stale order")
    running.send_signal(how)
    assert mihari.finish(running).code == 4
    again = mihari("resume", mihari.latest.name, "again")
    assert (again.code, again.out, mihari.effects) == (0, "Back.\n", ["there"])
    assert ("is unknown" in mihari.last_request_text()) == (state == "tool asleep")
    assert "stale order" not in mihari.last_request_text()


@posix_only
def test_a_logout_parks_a_session_that_waits_in_the_background(mihari):
    agent = mihari.agent(STATES["tool asleep"])
    supervisor = control.start(prepare.new_session(Store(), agent, "go"))
    mihari.questions()
    supervisor.terminate()
    assert mihari.finished().json["status"] == "waiting"


def test_stop_withdraws_questions_live_or_parked(mihari):
    agent = mihari.agent(STATES["tool asleep"])
    assert mihari("run", agent, "go", "--no-wait").code == 5
    running = mihari.start("run", agent, "go")
    eventually(lambda: [s["status"] for s in mihari("list", "--json").json] == ["waiting"] * 2)
    assert mihari("stop", "--all").code == 0
    assert mihari.finish(running).code == 4
    for listed in mihari("list", "--json").json:
        assert (listed["status"], listed["questions"]) == ("stopped", [])
        assert mihari("answer", listed["id"], "allow").code == 2
    assert (mihari.finished().outcomes, mihari.effects) == ([("work", "cancelled")], [])


CLEANS_UP = """
import atexit
atexit.register(effect, "atexit")

@tool
async def work():
    "Work."
    try:
        effect("there")
        await asyncio.sleep(600)
    finally:
        effect("finally")
        time.sleep(float(os.environ["CLEANING"]))

agent = Agent(model=Scripted(call("work")), tools=[work])
"""


def test_stop_asks_first_so_that_clean_up_runs(mihari, monkeypatch):
    monkeypatch.setenv("CLEANING", "0")
    running = stuck(mihari, CLEANS_UP, "--grace", "60s")
    control.stop(mihari.latest)
    assert mihari.effects == ["there", "finally", "atexit"]
    assert mihari.finish(running).outcomes == [("work", "unknown")]


@posix_only
def test_a_tool_that_returns_because_of_stop_is_unknown_and_keeps_its_result(mihari):
    code = """
        import subprocess

        @tool
        async def work():
            "Work."
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            effect("there")
            return f"exit {child.wait()}"

        agent = Agent(model=Scripted(call("work")), tools=[work])
    """
    running = stuck(mihari, code, "--grace", "60s")
    control.stop(mihari.latest)
    [call] = mihari.finish(running).json["calls"]
    assert call["outcome"] == "unknown"
    assert call["result"].endswith("it returned: exit -15")


def test_kill_now_cuts_a_long_grace_short(mihari, monkeypatch):
    monkeypatch.setenv("CLEANING", "600")
    running = stuck(mihari, CLEANS_UP, "--grace", "600s")
    stopping = mihari.start("stop", mihari.latest.name)
    eventually(lambda: "finally" in mihari.effects)
    control.stop(mihari.latest, now=True)
    assert (mihari.finish(stopping).code, mihari.finish(running).code) == (0, 4)


def test_a_run_that_ends_by_itself_leaves_no_process(mihari):
    agent = mihari.agent("""
        import subprocess, threading
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        subprocess.Popen(sleeper, start_new_session=True)
        threading.Thread(target=time.sleep, args=[600]).start()
        agent = Agent(model=Scripted("Done."))
    """)
    assert mihari("run", agent, "go").code == 0
    assert mihari.processes() == []


def test_pause_holds_before_the_next_step_and_messages_reach_the_model(mihari):
    running = stuck(
        mihari,
        """
        @tool
        def work():
            "Work."
            effect("there")
            wait_for("tool")

        def answer(messages):
            effect("answering")
            wait_for("answer")
            return "Done."

        def think(messages):
            return "Noted." if "one more thing" in str(messages) else call("work")

        agent = Agent(model=Scripted(think, answer), tools=[work])
        """,
    )
    id = mihari.latest.name
    assert mihari("pause", id).code == 0
    mihari.release("tool")
    eventually(lambda: mihari.session().tally)
    assert mihari("tell", id, "日本語で").code == 0
    assert (mihari.session().status, len(mihari.requests)) == ("paused", 1)

    mihari("unpause", id)
    eventually(lambda: "answering" in mihari.effects)
    assert "日本語で" in mihari.last_request_text()
    control.message(mihari.latest, "one more thing")
    mihari.release("answer")
    assert mihari.finish(running).json["answer"] == "Noted."


AFTER_A_WAIT = """
@tool
def work():
    "Act."
    effect("acted")

def think(messages):
    effect("there")
    wait_for("reply")
    effect("replied")
    return call("work")
agent = Agent(model=Scripted(think), tools=[work])
"""


@posix_only
def test_stop_wakes_a_suspended_supervisor_and_what_has_queued_up_does_not_run(mihari):
    running = stuck(mihari, AFTER_A_WAIT)
    running.send_signal(signal.SIGSTOP)
    mihari.release("reply")
    eventually(lambda: "replied" in mihari.effects)
    assert mihari("stop", "--all").code == 0
    assert (mihari.finish(running).code, mihari.effects) == (4, ["there", "replied"])


@posix_only
def test_stop_wakes_a_suspended_batch(mihari):
    (mihari.folder / "tasks.txt").write_text("One\nTwo\n")
    agent = mihari.agent(STATES["tool asleep"])
    running = mihari.start("batch", agent, "tasks.txt", "--allow", "*", "--json")
    eventually(lambda: mihari.effects)
    running.send_signal(signal.SIGSTOP)
    assert mihari("stop", mihari("batches", "--json").json[0]["id"]).code == 0
    assert [task["status"] for task in mihari.finish(running).json] == ["stopped", "pending"]


@posix_only
def test_time_in_which_nothing_ran_is_no_working_time(mihari):
    running = stuck(mihari, AFTER_A_WAIT)
    before, began = mihari.session().working_time(time.time()), time.time()
    running.send_signal(signal.SIGSTOP)
    time.sleep(2.5)  # Longer than the shortest sleep that counts as one.
    running.send_signal(signal.SIGCONT)
    eventually(lambda: any("was suspended for" in str(row) for row in mihari.session().rows))
    now = time.time()
    assert mihari.session().working_time(now) - before < now - began - 2


@posix_only
def test_a_run_ends_when_its_folder_is_deleted(mihari):
    running = stuck(mihari, STATES["tool asleep"])
    shutil.rmtree(mihari.latest)
    finished = mihari.finish(running)
    assert (finished.code, "folder was deleted" in finished.json["error"]) == (1, True)
    assert mihari.processes() == []


NO_SUBREAPER = """
import ctypes

class Library(ctypes.CDLL):
    def prctl(self, *_):
        return -1

ctypes.CDLL = Library
"""
ORPHANS = """
import subprocess

@tool
def work():
    "Leave processes behind."
    unmarked = {name: value for name, value in os.environ.items() if name != "MIHARI_RUN"}
    subprocess.run("sleep 100 &", shell=True, env=unmarked)
    subprocess.run("sleep 100 &", shell=True, env=unmarked, start_new_session=True)
    escape = "import os, time; os.fork() and os._exit(0); os.setsid(); time.sleep(100)"
    subprocess.run([sys.executable, "-c", escape])
    effect("there")
    time.sleep(100)
agent = Agent(model=Scripted(call("work")), tools=[work])
"""


@posix_only
def test_orphans_end_where_the_system_has_no_subreaper(mihari, monkeypatch):
    (mihari.folder / "sitecustomize.py").write_text(NO_SUBREAPER)
    monkeypatch.setenv("PYTHONPATH", str(mihari.folder), prepend=os.pathsep)
    running = stuck(mihari, ORPHANS)
    below = psutil.Process(running.pid).children(recursive=True)
    assert len(set(others(mihari, running)) - set(below)) == 3
    control.stop(mihari.latest)
    assert others(mihari, running) == []
