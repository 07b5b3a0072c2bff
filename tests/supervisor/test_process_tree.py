"""Every Python that a command starts is under the session's rules."""

import os
import shlex
import subprocess
import sys

import pytest

from mihari.probe import environment
from mihari.session.state import Call
from mihari.supervisor import control
from tests.support.agent_path.plain_loops import LOOPS
from tests.support.bench import eventually
from tests.support.systems import posix_only

WORKER = '''
import multiprocessing, subprocess

@tool
def pay(to: str):
    """Pay."""
    effect(f"paid {to}")
    return "Paid."

def work(to="ann"):
    model = Scripted(call("pay", to=to), "Over.")
    return str(Agent(model=model, tools=[pay], callback_handler=None)("Pay."))

def in_pool(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply(work)

CHILD = [sys.executable, "-c", "import agent; agent.work()"]
NEEDED = {name: os.environ[name] for name in ("TEST_LOGS", "SYSTEMROOT") if name in os.environ}
OWN_PATH = os.path.dirname(sys.modules["scripted_model"].__file__)
BARE = NEEDED | {"PYTHONPATH": OWN_PATH}
'''
WAYS = {
    "spawn": "in_pool('spawn')",
    "fork": "in_pool('fork')",
    "forkserver": "in_pool('forkserver')",
    "subprocess": "subprocess.run(CHILD)",
    "own environment": "subprocess.run(CHILD, env=BARE)",
    "changed path": "os.environ['PYTHONPATH'] = OWN_PATH; in_pool('spawn')",
    "exec": "os.execve(sys.executable, CHILD, BARE)",
    "posix_spawn": "os.waitpid(os.posix_spawn(CHILD[0], CHILD, BARE), 0)",
}
ONLY_POSIX = ("fork", "forkserver", "exec", "posix_spawn")
PYTHON = shlex.quote(sys.executable)


def script(mihari, main):
    return mihari.agent(f"{WORKER}\nif __name__ == '__main__':\n    {main}").removesuffix(":agent")


@pytest.mark.parametrize(
    "way", [pytest.param(way, marks=[posix_only] * (way in ONLY_POSIX)) for way in WAYS]
)
def test_a_childs_call_is_asked_about(mihari, way):
    running = mihari.start("run", script(mihari, f"work('bob'); {WAYS[way]}"), "--json")
    mihari.answer("allow")
    eventually(lambda: mihari.effects)
    assert mihari.answer("deny").args == {"to": "ann"}
    finished = mihari.finish(running)
    assert (finished.code, finished.outcomes) == (0, [("pay", "ok"), ("pay", "denied")])
    assert (mihari.effects, finished.json["tokens"]) == (["paid bob"], 440)


@posix_only
@pytest.mark.parametrize("way", ["subprocess", "fork"])
def test_an_agent_in_a_tools_child_is_a_sub_agent(mihari, way):
    outer = f"""
@tool
def delegate():
    "Hand over."
    {WAYS[way]}

agent = Agent(model=Scripted(call("delegate"), "Done."), tools=[delegate])
"""
    finished = mihari("run", mihari.agent(WORKER + outer), "Go.", "--allow", "*", "--json")
    session = mihari.session()
    delegate, pay = (row for row in session.rows if isinstance(row, Call))
    assert (pay.parent, finished.json["answer"], finished.json["iterations"]) == (
        delegate.id,
        "Done.",
        4,
    )
    assert session.coverage.restorable and len(session.turns) == 1
    assert mihari("resume", session.id, "Again.").code == 0
    assert "Over." not in mihari.last_request_text()


@posix_only
def test_exec_runs_a_shell_script_and_passes_on_its_output_in_order(mihari):
    script(mihari, "print('python', input('Name? ')); work()")
    (mihari.folder / "run.sh").write_text(f"echo before; {PYTHON} agent.py; echo after; exit 0")
    running = mihari.start("exec", "--deny", "pay", "--", "sh", "run.sh")
    assert mihari.answer("Ann").said == "before"
    finished = mihari.finish(running)
    assert (finished.code, finished.out, mihari.effects) == (0, "before\npython Ann\nafter\n", [])
    assert mihari.session().tally == {"denied": {"pay": 1}}


def test_a_commands_failure_is_explained(mihari):
    failed = mihari(
        "exec",
        "--json",
        "--allow",
        "*",
        sys.executable,
        script(mihari, "work(); 1 / 0"),
        "--its-own",
    )
    assert mihari.session().agent.command[-1] == "--its-own"
    assert failed.code == 1 and failed.json["error"].startswith("ZeroDivisionError")
    missing = mihari("exec", "--", "no-such-command")
    assert (missing.code, "no command no-such-command" in missing.err) == (2, True)


def test_a_child_that_fails_or_dies_does_not_fail_the_session(mihari):
    main = "child = subprocess.Popen(CHILD); wait_for('kill'); child.kill(); wait_for('end')"
    running = mihari.start("run", script(mihari, main), "--json")
    mihari.questions()
    mihari.release("kill")
    eventually(lambda: mihari.session().status == "running")
    mihari.release("end")
    finished = mihari.finish(running)
    assert (finished.code, finished.outcomes) == (0, [("pay", "cancelled")])


def test_stop_ends_children_that_wait_and_that_work(mihari):
    main = "subprocess.Popen(CHILD); subprocess.Popen(CHILD); time.sleep(100)"
    running = mihari.start("run", script(mihari, main))
    mihari.questions(2)
    control.stop(mihari.latest)
    assert (mihari.finish(running).code, mihari.processes(), mihari.effects) == (4, [], [])


def test_a_child_with_no_supervisor_lets_nothing_run(mihari, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", environment.STARTUP_FOLDER, prepend=os.pathsep)
    monkeypatch.setenv(environment.ADDRESS, str(mihari.folder / "gone"))
    done = subprocess.run(
        [sys.executable, script(mihari, "work()")], capture_output=True, text=True
    )
    assert done.returncode and "no longer supervises" in done.stderr
    assert mihari.effects == mihari.requests == []


def test_a_python_with_no_model_is_left_as_it_is(mihari, monkeypatch):
    (mihari.folder / "own").mkdir()
    (mihari.folder / "own/sitecustomize.py").write_text("MINE = True")
    monkeypatch.setenv("PYTHONPATH", str(mihari.folder / "own"))
    code = """
import sys, subprocess, httpx, urllib3, sitecustomize
print(sitecustomize.MINE, sys.path, "_mihari.protocol" in sys.modules, open)
print(subprocess.run([sys.executable, "-c", "print(input())"], input=b"piped", stdout=-1).stdout)
"""
    command = [sys.executable, "-c", code]
    alone = subprocess.run(command, capture_output=True, text=True, cwd=mihari.folder)
    assert mihari("exec", "--", *command).out == alone.stdout != ""


@pytest.mark.skipif(sys.platform != "linux", reason="macOS doesn't list a process's libraries.")
@pytest.mark.parametrize("line", ["PYTHONPATH={path} {python}", "{python} -E"])
def test_a_python_that_leaves_the_probe_out_ends_the_run(mihari, line):
    path = os.environ["PYTHONPATH"]
    code = f"import sys; sys.path += {path.split(os.pathsep)}; import agent; agent.work()"
    script(mihari, "pass")
    command = f"{line.format(path=path, python=PYTHON)} -c {shlex.quote(code)}"
    finished = mihari("exec", "--json", "--", "sh", "-c", command)
    assert (finished.code, "PYTHONPATH=src:$PYTHONPATH" in finished.json["error"]) == (1, True)
    assert mihari.effects == []


@posix_only
def test_a_python_that_passes_unseen_is_in_the_coverage(mihari):
    unseen = ["sh", "-c", f"PYTHONPATH=. {PYTHON} -c 'import time; time.sleep(1)'"]
    finished = mihari(
        "run", script(mihari, f"work(); subprocess.run({unseen})"), "--deny", "*", "--json"
    )
    assert (finished.code, finished.json["coverage"]["tools_gated"]) == (0, False)
    assert "was not supervised" in finished.err


@posix_only
def test_an_agent_under_gevent_is_supervised(mihari):
    code = f"""
from gevent import joinall, monkey, spawn
monkey.patch_all()
from served_model import Scripted
from plain_loops import {next(iter(LOOPS))} as make
from traces import call, effect

def pay():
    "Pay."
    effect("paid")

agent = make(Scripted(call("pay"), "Over."), [pay])
joinall([spawn(agent, "Pay.")], raise_error=True)
"""
    running = mihari.start("run", mihari.agent(code, prelude="").removesuffix(":agent"))
    mihari.answer("allow")
    assert (mihari.finish(running).code, mihari.effects) == (0, ["paid"])
