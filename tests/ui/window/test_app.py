"""The window as an application: launching, settings and the remembered layout."""

import subprocess
import sys

from PySide6.QtCore import QSize

from mihari import places, settings
from mihari.ui import theme
from mihari.ui.instance import Instance


async def test_a_second_launch_calls_the_first_and_exits(until, mihari):
    first, calls = Instance(), []
    first.called.connect(calls.append)
    assert first.claim(None)
    second = mihari.start()
    await until(lambda: calls and second.poll() is not None)
    assert mihari.finish(second).code == 0
    first.release()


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
