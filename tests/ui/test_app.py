"""Launching the application, once and twice."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtNetwork import QLocalSocket

from mihari import places
from mihari.ui.shell import instance
from mihari.ui.shell.instance import SingleInstance
from tests.support.bench import eventually


async def test_a_second_launch_calls_the_first_and_exits(until, mihari):
    first, calls = SingleInstance(), []
    first.launched_again.connect(calls.append)
    assert first.claim(None)
    first.listen()
    second = mihari.start()
    await until(lambda: calls and second.poll() is not None)
    assert mihari.finish(second).code == 0
    first.release()


async def test_a_launch_waits_for_a_window_that_is_still_opening(until, monkeypatch):
    class TooEarly(QLocalSocket):
        def waitForConnected(self, ms):
            if not (is_connected := super().waitForConnected(ms)):
                first.listen()
            return is_connected

    monkeypatch.setattr(instance, "QLocalSocket", TooEarly)
    first, calls = SingleInstance(), []
    first.launched_again.connect(calls.append)
    assert first.claim(None)
    assert not SingleInstance().claim(None)
    await until(lambda: calls)
    first.release()


def test_a_home_that_cannot_be_made_is_named(mihari, monkeypatch, tmp_path):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("MIHARI_HOME", str(tmp_path / "a-file"))
    finished = mihari.finish(mihari.start())
    assert (finished.code, "a-file: " in finished.err) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_real_command_opens_the_window_and_closes_it_on_sigterm(mihari):
    window = mihari.start()

    def is_ready():
        status = Path(f"/proc/{window.pid}/status").read_text()
        caught = int(status.partition("SigCgt:")[2].split()[0], 16)
        return caught >> (signal.SIGTERM - 1) & 1 or window.poll() is not None

    eventually(is_ready)
    window.terminate()
    finished = mihari.finish(window)
    assert (finished.code, "Traceback" in finished.err) == (0, False)
    assert (places.home() / "window.ini").exists()


def test_the_launch_imports_no_dialog():
    code = "import sys, mihari.cli.window, mihari.ui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"click", "mihari.ui.dialogs"} & set(loaded)
