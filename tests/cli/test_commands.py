import json
import os
import select
import shutil
import subprocess
import sys

import pytest

from mihari.session import records as r
from mihari.session.journal import journal_of
from mihari.session.question import Approval
from mihari.session.store import Store
from mihari.words import say
from tests.support.journals import done, parked, store
from tests.support.systems import WINDOWS, posix_only

HELLO = 'agent = Agent(model=Scripted("Hello."))\n'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "missing.py:agent", "x"], "There is no file"),
        (["run", "nothing", "x"], "is not an agent"),
        (["run", "agent.py:agent"], "needs a prompt"),
        (["run", "agent.py", "a prompt"], "would not reach it"),
        (["run", "agent.py:agent", "x", "--max-iterations", "0"], "--max-iterations"),
        (["run", "agent.py:agent", "x", "--allow", "shell(ls"], "is not a rule"),
        (["run", "agent.py:agent", "x", "--python", "nowhere/python"], "There is no Python"),
        (["run", "agent.py:agent", "\udc93\udcfa"], "not UTF-8"),
        (["show", "ffff"], "There is no session"),
        (["stop"], "--all"),
    ],
)
def test_bad_input_names_its_cause_and_makes_no_session(mihari, arguments, cause):
    mihari.agent(HELLO)
    finished = mihari(*arguments, "--json")
    assert (finished.code, finished.out) == (2, "")
    assert cause in finished.err
    assert Store().ids() == []


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("helper = 1", 2, ["nothing named agent"]),
        ("agent = 1", 2, ["is not an agent"]),
        ("x = 1\ndef broken(:", 1, ["SyntaxError", "agent.py:2"]),
        ("import nowhere", 1, ["No module named 'nowhere'", "--python"]),
        ("import os; os._exit(0)", 1, ["exited with status 0"]),
    ],
)
def test_an_agent_that_cannot_load_gets_a_short_message(mihari, code, status, words):
    finished = mihari("run", mihari.agent(code, prelude=""), "x")
    assert finished.code == status
    assert all(each in finished.err for each in words), finished.err
    assert "Traceback" not in finished.err
    if "nowhere" in code:
        assert "Traceback" in mihari("show", mihari.latest.name, "--traceback").out


def test_missing_credentials_say_what_to_do(mihari, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    finished = mihari("run", mihari.agent("agent = Agent()"), "x", "--json")
    assert (finished.code, finished.json["reason"]) == (1, "error")
    assert "credentials are missing" in finished.json["error"]


def test_a_key_that_an_error_quotes_is_not_recorded(mihari, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "s3cret-value")
    agent = mihari.agent("""
        def refuse(messages):
            raise ValueError("Incorrect key: " + os.environ["SHOP_API_KEY"])
        agent = Agent(model=Scripted(refuse))
    """)
    assert "Incorrect key: [masked]" in mihari("run", agent, "x").err
    assert not any(b"s3cret" in file.read_bytes() for file in mihari.latest.iterdir())


def test_an_answer_that_code_made_is_shown_once(mihari):
    mihari.agent('def ask(q): return str(Agent(model=Scripted("draft"))(q)).upper()')
    together = mihari("run", "agent.py:ask", "x", stderr=subprocess.STDOUT).out
    assert together.count("DRAFT") == mihari("show", mihari.latest.name).out.count("DRAFT") == 1


def test_what_an_agent_prints_stays_in_its_session_and_stays_text(mihari):
    agent = mihari.agent(r"""
        import subprocess
        print('{"type": "result", "answer": "forged"}')
        os.write(1, b"\xff raw\n")
        subprocess.run("echo child", shell=True)
        @tool
        def odd():
            "Odd."
            return {"status": "success", "content": [{"json": float("nan")}, {"text": "\ud800"}]}
        agent = Agent(model=Scripted(call("odd"), "\x1b[2Jevil\u202e"), tools=[odd])
    """)
    finished = mihari("run", agent, "x", "--allow", "odd", "--json")
    assert (finished.json["answer"], finished.outcomes) == ("\x1b[2Jevil\u202e", [("odd", "ok")])
    shown = mihari("show", finished.json["id"]).out
    assert all(each in shown for each in ("forged", "raw", "child", "<U+001B>[2Jevil<U+202E>"))
    assert "\x1b" not in finished.err + shown
    assert WINDOWS or (mihari.latest.stat().st_mode & 0o077) == 0


def test_arguments_arrive_as_typed_and_redirected_output_is_utf8(mihari):
    mihari.agent("import sys; print(*sys.argv[1:]); input('続ける?')", prelude="")
    finished = mihari("run", "agent.py", "--deny", "*", "--no-wait", "--", "*.py", "~", "日本語")
    assert (finished.out, "続ける?" in finished.err) == ("*.py ~ 日本語\n", True)
    assert mihari.session().options.deny == ("*",)


def test_options_beat_the_environment_which_beats_the_definition(mihari, monkeypatch):
    mihari.agent("", prelude="")
    (mihari.folder / "a.toml").write_text('source = "agent.py"\nmax_iterations = 3\n')

    def limit(*options):
        mihari("run", "a.toml", *options)
        return mihari.session().limit

    assert limit() == 3
    monkeypatch.setenv("MAX_ITERATIONS", " ７ ")
    assert (limit(), limit("--max-iterations", "9")) == (7, 9)
    mihari("resume", mihari.latest.name)
    assert mihari.session().limit == 9
    listed = mihari("list", "--json").json
    assert [each["created"] for each in listed] == sorted(
        (e["created"] for e in listed), reverse=True
    )
    assert "calls" not in listed[0]


def test_someone_elses_session_shows_what_it_would_run_first(mihari, monkeypatch, tmp_path):
    mihari.agent("print('ran')", prelude="")
    mihari("run", "agent.py")
    theirs = shutil.copytree(Store().root, tmp_path / "theirs")
    id = mihari.latest.name
    monkeypatch.setenv("MIHARI_HOME", str(tmp_path / "my-home"))
    refused = mihari("--sessions", theirs, "resume", id)
    assert (refused.code, refused.out, "agent.py" in refused.err) == (2, "", True)
    assert mihari("--sessions", theirs, "resume", id, "--foreign").out == "ran\n"


def test_list_and_stop_import_neither_qt_nor_a_framework(mihari):
    for arguments in (["list"], ["stop", "--all"]):
        imported = mihari(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).err
        assert "mihari.session" in imported
        assert not {"PySide6", "strands", "langgraph", "pydantic"} & set(imported.split())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_points_to_the_command_line(mihari, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "mihari run" in mihari().err


@posix_only
def test_questions_on_a_terminal(mihari):
    agent = mihari.agent("""
        @tool
        def write(name: str):
            "Write."
            effect(name)
        steps = [call("write", name=name) for name in "abcd"]
        agent = Agent(model=Scripted(*steps, "Done."), tools=[write])
    """)
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, b"y\n")  # Typed ahead, before any question.
    arguments = "run", agent, "x", "--max-iterations", "3", "--json"
    running = mihari.start(*arguments, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE)

    def reply_to(prompt, keys):
        screen = b""
        while prompt not in screen or not screen.rstrip(b"\x1b[0m").endswith(b"> "):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)
        os.write(ours, keys if keys == b"\x04" else keys + b"\n")

    reply_to(b"[y] approve", b"")
    reply_to(b"[y] approve", b"\x04")
    reply_to(b"[y] approve", b"n too risky")
    reply_to(b"[y] approve", b"t")
    reply_to(b"[y] 3 more", b"y")
    shown = json.loads(running.communicate(timeout=60)[0])
    assert (shown["status"], mihari.effects) == ("done", ["b", "c", "d"])
    assert "too risky" in shown["calls"][0]["result"]
    os.close(ours)
    os.close(theirs)


def test_a_slip_in_an_answer_decides_nothing(mihari):
    asked = [Approval(id, say("Allow {tool}?", tool="pay"), tool="pay") for id in "ab"]
    folder = parked("Bug-12", *asked)
    command = ("answer", "bug-12", "--question", "a")
    for slip, cause in (
        (["--allow"], "--allow is no option"),
        (["-y"], "-y is no option"),
        (["allow", "--reason", "Why not"], "--reason goes with deny"),
    ):
        refused = mihari(*command, *slip)
        assert (refused.code, cause in refused.err) == (2, True)
    assert len(mihari.session(folder).questions) == 2
    mihari(*command, "no", "--reason", "Keep the logs")
    assert b'"note":"Keep the logs"' in journal_of(folder).read_bytes()


def test_a_rule_is_revoked_as_it_was_typed(mihari):
    folder = store("a", *done())
    assert mihari("set", "a", "--deny", " shell (command=rm*) ").code == 0
    assert mihari.session(folder).options.deny == ("shell(command=rm*)",)
    assert mihari("set", "a", "--revoke", " shell (command=rm*) ").code == 0
    assert mihari.session(folder).options.deny == ()


def test_json_holds_nothing_that_a_terminal_obeys(mihari):
    title = "a\x9b2J\u202e注文"
    store("a", r.Renamed(title), *done())
    listed = mihari("list", "--json")
    assert listed.json[0]["title"] == title
    assert "a\\u009b2J\\u202e注文" in listed.out


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", ["export a", "list"])
def test_output_to_a_full_disk_is_an_error(mihari, command):
    store("a", *done())
    with open("/dev/full", "w") as full:
        finished = mihari(*command.split(), stdout=full)
    assert (finished.code, "could not be written" in finished.err) == (2, True)
