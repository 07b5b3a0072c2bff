"""A script keeps its terminal, and Mihari takes the keyboard only for its own questions."""

import subprocess
import time

import pytest

from mihari.session import records as r
from mihari.session.journal import journal_of
from tests.support.bench import eventually
from tests.support.systems import posix_only
from tests.support.terminal import Terminal

pytestmark = posix_only

PAY = '''
@tool
def pay(to: str):
    """Pay."""
    effect(f"paid {to}")
    return "Paid."

agent = Agent(model=Scripted(call("pay", to="ann"), "All paid."), tools=[pay])
'''


def start(mihari, code, *options, **popen):
    mihari.agent(PAY + code)
    return Terminal(mihari, "run", "agent.py", *options, **popen)


def recorded(mihari):
    return "".join(row.text for row in mihari.session().rows if isinstance(row, r.Output))


def test_prompt_toolkit_has_the_keys_before_and_after_an_approval(mihari, monkeypatch):
    import termios

    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    monkeypatch.setenv("TERM", "xterm")
    code = """
from prompt_toolkit import prompt
agent(prompt("You: "))
try:
    prompt("Next: ")
except KeyboardInterrupt:
    effect("its own Ctrl-C")
"""
    terminal = start(mihari, code)
    before = termios.tcgetattr(terminal.theirs)
    terminal.sees("You:")
    terminal.type("ay アン.\x01P\r")  # Ctrl-A goes to the start of the line.
    terminal.sees("[y] approve")
    terminal.type("y\r")
    terminal.sees("Next:")
    terminal.type("\x03")
    assert terminal.status() == 0
    assert mihari.effects == ["paid ann", "its own Ctrl-C"]
    assert mihari.requests[0]["messages"][0]["content"] == [{"text": "Pay アン."}]
    assert terminal.screen.count("All paid.") == 1
    assert "You: Pay アン.\n" in recorded(mihari) and "\x1b" not in recorded(mihari)
    assert termios.tcgetattr(terminal.theirs) == before


def test_it_sees_the_terminal_and_its_size(mihari):
    code = "effect([os.isatty(0), os.isatty(1), os.isatty(2), *os.get_terminal_size(2)])"
    assert start(mihari, code).status() == 0
    assert start(mihari, code, stdout=subprocess.DEVNULL).status() == 0
    assert mihari.effects == [[True, True, True, 91, 30], [True, False, True, 91, 30]]


def test_a_password_is_neither_shown_nor_recorded(mihari):
    code = """
import getpass
secret = getpass.getpass("Key: ")
effect(secret)
raise ValueError(f"{secret} is wrong")
"""
    terminal = start(mihari, code)
    terminal.sees("Key: ")
    terminal.type("open-sesame\r")
    assert terminal.status() == 1
    assert mihari.effects == ["open-sesame"]
    assert terminal.screen.index("open-sesame") > terminal.screen.index("Traceback")
    assert "open-sesame" not in journal_of(mihari.latest).read_text()


@pytest.mark.parametrize(
    "read", ["getpass.getpass('Key: ')", "prompt_toolkit.prompt('Key: ', is_password=True)"]
)
def test_with_no_terminal_a_password_is_a_question_whose_answer_is_not_recorded(mihari, read):
    mihari.agent(f"import getpass, prompt_toolkit\neffect({read})")
    running = mihari.start("run", "agent.py")
    assert mihari.answer("pin").is_secret
    assert (mihari.finish(running).code, mihari.effects) == (0, ["pin"])
    assert '"pin"' not in journal_of(mihari.latest).read_text()


def test_input_takes_lines_that_were_typed_ahead_or_answered_elsewhere(mihari):
    code = """
print("ready")
wait_for("go")
effect([input("a? "), input("b? "), input("c? ")])
try:
    input("d? ")
except EOFError:
    effect("end")
"""
    terminal = start(mihari, code)
    terminal.sees("ready")
    terminal.type("one\rtwo\r")
    mihari.release("go")
    terminal.sees("c? ")
    terminal.type("half a li")
    assert mihari.answer("three\nlines").text.english == "c?"
    terminal.sees("d? ")
    terminal.type("\x04")
    assert terminal.status() == 0
    assert mihari.effects == [["one", "two", "three\nlines"], "end"]
    assert terminal.screen.count("a?") == 1


def test_a_question_waits_for_a_pause_in_typing_and_holds_the_programs_output(mihari):
    code = """
import threading
def work():
    wait_for("ask")
    agent("Pay.")
def chatter():
    wait_for("chatter")
    print("chatter")
    effect("printed")
for job in (work, chatter):
    threading.Thread(target=job).start()
print("ready")
effect(sys.stdin.readline())
"""
    terminal = start(mihari, code)
    terminal.sees("ready")
    terminal.type("y")
    mihari.release("ask")
    typed = "y"
    for _ in range(8):
        while not mihari.session().questions:
            terminal.type("y")
            typed += "y"
        time.sleep(0.1)
        terminal.type("y")
        typed += "y"
    terminal.type("\r")
    terminal.sees("[y] approve")
    mihari.release("chatter")
    eventually(lambda: "printed" in mihari.effects)
    assert "chatter" not in terminal.screen
    terminal.type("n\r")
    terminal.sees("chatter")
    assert (terminal.status(), mihari.effects) == (0, [typed + "\n", "printed"])


def test_ctrl_c_is_stop_where_it_would_signal_the_program(mihari):
    terminal = start(mihari, "print('ready')\ntime.sleep(100)")
    terminal.sees("ready")
    terminal.type("\x03")
    assert (terminal.status(), mihari.processes()) == (4, [])


def test_a_killed_supervisor_leaves_no_process_on_the_terminal(mihari):
    code = "from signal import *\nsignal(SIGHUP, SIG_IGN)\nprint('ready')\ntime.sleep(100)"
    terminal = start(mihari, code)
    terminal.sees("ready")
    terminal.process.kill()
    terminal.status()
    eventually(lambda: not mihari.processes(), timeout=10)


def test_a_line_that_is_read_unseen_is_not_recorded(mihari):
    code = """
import termios
mode = termios.tcgetattr(0)
mode[3] &= ~termios.ECHO
termios.tcsetattr(0, termios.TCSANOW, mode)
effect(input("Token: "))
"""
    terminal = start(mihari, code)
    terminal.sees("Token: ")
    terminal.type("sesame\r")
    assert (terminal.status(), mihari.effects) == (0, ["sesame"])
    assert "sesame" not in journal_of(mihari.latest).read_text()


@pytest.mark.parametrize(("then", "status"), [("pass", 0), ("raise", 4)])
def test_ctrl_c_at_an_input_lets_a_chat_save_its_work(mihari, then, status):
    code = f"try:\n    input('You: ')\nexcept KeyboardInterrupt:\n    effect('saved')\n    {then}"
    terminal = start(mihari, code)
    terminal.sees("You: ")
    mihari.questions()
    terminal.type("\x03")
    assert (terminal.status(), mihari.effects) == (status, ["saved"])


def test_a_full_screen_is_put_aside_for_a_question_and_at_stop(mihari):
    on, off = "\x1b[?1049h\x1b[?25l\x1b[?1003h", "\x1b[?1003l\x1b[?25h\x1b[?1049l"
    code = f"""
import signal
signal.signal(signal.SIGWINCH, lambda *_: effect("redrawn"))
print({on!r}, flush=True)
agent("Pay.")
time.sleep(100)
"""
    terminal = start(mihari, code)
    terminal.sees("[y] approve")
    assert terminal.screen.index(off) < terminal.screen.index("Allow pay?")
    terminal.type("y\r")
    terminal.sees(on, count=2)
    eventually(lambda: "redrawn" in mihari.effects)
    terminal.type("\x03")
    assert terminal.status() == 4
    terminal.sees(off, count=2)
