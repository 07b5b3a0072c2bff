"""The window as an application: launching, settings and the remembered layout."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QAction

from mihari import places, settings
from mihari.session import records as r
from mihari.session.summary import Summary
from mihari.supervisor import control
from mihari.ui.shell.instance import SingleInstance
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets import theme
from mihari.words import MihariError
from tests.support.bench import eventually
from tests.support.journals import done, store


async def test_a_second_launch_calls_the_first_and_exits(until, mihari):
    first, calls = SingleInstance(), []
    first.launched_again.connect(calls.append)
    assert first.claim(None)
    first.listen()
    second = mihari.start()
    await until(lambda: calls and second.poll() is not None)
    assert mihari.finish(second).code == 0
    first.release()


def test_a_launch_waits_for_a_window_that_is_still_opening(monkeypatch):
    first = SingleInstance()
    assert first.claim(None)
    second, calls = SingleInstance(), []
    call = second._signal_first

    def call_too_early(sessions):
        calls.append(call(sessions))
        if len(calls) == 1:
            first.listen()
        return calls[-1]

    monkeypatch.setattr(second, "_signal_first", call_too_early)
    assert (second.claim(None), calls) == (False, [False, True])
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


async def test_keys_lead_only_to_what_is_on_show(person, until):
    def can_reach_the_message_box():
        entries = person.window.findChildren(QAction)
        return next(each for each in entries if "Message Box" in each.text()).isEnabled()

    store("a", *done())
    await person.open_window()
    await until(can_reach_the_message_box)
    await person.click("Demos")
    assert not can_reach_the_message_box()


async def test_stop_all_reaches_a_batchs_tasks_though_another_stop_fails(
    person, until, monkeypatch
):
    def stop(folder):
        if folder.name == "stubborn":
            raise MihariError("It would not stop.")
        stopped.append(folder.name)

    stopped = []
    monkeypatch.setattr(control, "stop", stop)
    await person.open_window()
    person.window.watcher.close()
    person.window.watcher.summaries.update(
        stubborn=Summary("stubborn", "running", live=True),
        task=Summary("task", "running", live=True, batch=r.BatchRef("night", 1)),
    )
    person.window.stop_all.trigger()
    assert (await person.dialog()).message.text() == "It would not stop."
    await until(lambda: stopped == ["task"])


def test_the_latest_sessions_are_read_first():
    ids = [f"s{number}" for number in range(8)]
    for number, id in enumerate(ids):
        os.utime(store(id, *done()), (number, number))
    watcher = SessionWatcher()
    while not watcher.is_loaded:
        watcher.poll()
    watcher.close()
    assert list(watcher.summaries) == ids[::-1]


async def test_settings_are_checked_saved_and_applied(person, until):
    await person.open_window()
    await person.window.edit_settings()
    dialog = await person.dialog()
    dialog.theme.setCurrentText("Dark")
    dialog.limits.edits["max_time"].setText("-3")
    await person.click("Save")
    await until(lambda: dialog.problem.text().startswith("Working time:"))
    assert not (places.home() / "settings.toml").exists()

    dialog.limits.edits["max_time"].setText("30m")
    await person.click("Save")
    await until(theme.is_dark)
    assert (settings.load().theme, settings.load().limits.max_time) == ("dark", "30m")


async def test_the_layout_is_remembered_and_fits_a_small_screen(person, until):
    await person.open_window()
    frame = person.window
    assert frame.minimumSizeHint().boundedTo(QSize(1024, 640)) == frame.minimumSizeHint()
    frame.resize(900, 600)
    await until(lambda: frame.splitter.width() == 900)
    frame.splitter.setSizes([230, 669])
    frame.close()
    await until(lambda: not frame.isVisible())
    await person.open_window()
    assert (person.window.sidebar.width(), person.window.height()) == (230, 600)
