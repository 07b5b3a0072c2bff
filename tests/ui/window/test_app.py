"""The window as an application: launching, settings and the remembered layout."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QSize

from mihari import places, settings
from mihari.ui import theme
from mihari.ui.instance import Instance
from tests.support.bench import eventually


async def test_a_second_launch_calls_the_first_and_exits(until, mihari):
    first, calls = Instance(), []
    first.called.connect(calls.append)
    assert first.claim(None)
    second = mihari.start()
    await until(lambda: calls and second.poll() is not None)
    assert mihari.finish(second).code == 0
    first.release()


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


def test_the_first_paint_waits_for_nothing_slow():
    code = "import sys, mihari.ui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"asyncio", "psutil", "mihari.supervisor", "mihari.ui.workbench"} & set(loaded)


async def test_settings_are_checked_saved_and_applied(person, until):
    await person.open_window()
    await person.bench.edit_settings()
    dialog = await person.dialog()
    dialog.theme.setCurrentText("Dark")
    dialog.limits.edits["max_time"].setText("-3")
    await person.click("Save")
    await until(lambda: dialog.problem.text().startswith("Working time:"))
    assert not (places.home() / "settings.toml").exists()

    dialog.limits.edits["max_time"].setText("30m")
    await person.click("Save")
    await until(theme.is_dark)
    theme.choose("light")
    assert (settings.load().theme, settings.load().limits.max_time) == ("dark", "30m")


async def test_the_layout_is_remembered_and_fits_a_small_screen(person, until):
    await person.open_window()
    frame = person.bench.frame
    assert frame.minimumSizeHint().boundedTo(QSize(1024, 640)) == frame.minimumSizeHint()
    frame.resize(900, 600)
    await until(lambda: frame.splitter.width() == 900)
    frame.splitter.setSizes([230, 669])
    frame.close()
    await until(lambda: not frame.isVisible())
    await person.open_window()
    assert (person.bench.sidebar.width(), person.bench.frame.height()) == (230, 600)
