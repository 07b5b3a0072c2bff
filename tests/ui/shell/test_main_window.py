"""The main window: its menus, its list of sessions, settings and the saved layout."""

import shutil

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QWidget
from shiboken6 import isValid

from mihari import places, settings
from mihari.session import records as r
from mihari.session.store import Store
from mihari.session.writer import Writer
from mihari.supervisor import control
from mihari.ui.widgets import theme
from mihari.words import MihariError
from tests.support.journals import call, done, reply, store


async def test_keys_lead_only_to_what_is_shown(person, until):
    def can_reach_the_message_box():
        entries = person.window.findChildren(QAction)
        return next(each for each in entries if "Message Box" in each.text()).isEnabled()

    store("a", *done())
    await person.open_window()
    await until(can_reach_the_message_box)
    await person.click("Demos")
    assert not can_reach_the_message_box()


async def test_stop_all_reaches_a_batchs_tasks_though_another_stop_fails(person, monkeypatch):
    def stop(folder, now):
        if folder.name == "stubborn":
            raise MihariError("It would not stop.")
        stopped.append(folder.name)

    stopped = []
    monkeypatch.setattr(control, "stop", stop)
    await person.open_window()
    folders = store("stubborn", *done()), store("task", *done(), batch=r.BatchRef("night", 1))
    with Writer(folders[0]) as stubborn, Writer(folders[1]) as task:
        for writer in (stubborn, task):
            writer.append(r.RunStarted(attended=True))
        await person.click("Stop All")
        await person.dialog("It would not stop.")
    assert stopped == ["task"]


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


async def test_the_first_session_comes_into_view_with_its_heading(person, until):
    for number in range(30):
        store(f"s{number:02}", *done())
    await person.open_window()
    sidebar, model = person.window.sidebar, person.window.sidebar.model
    await until(lambda: len(model.row_of) == 30)
    ids = list(model.row_of)
    person.window.show_session(ids[-1])
    assert sidebar.view.rowViewportPosition(0) < 0
    person.window.show_session(ids[0])
    assert sidebar.view.rowViewportPosition(0) == 0


async def test_the_list_follows_the_folder(person, until, tmp_path):
    priced = store("a", *reply("Hm.", cost=1.24), *done(), name="Priced")
    await person.open_window()
    spending = person.window.status.spending
    await until(lambda: spending.text() == "Spent today: $1.25")
    store("b", *reply("Hm.", cost=None), r.RunEnded("done"), prompt="Unpriced")
    control.rename(priced, "Renamed")
    await until(lambda: [row.split(",")[0] for row in person.listed[1:]] == ["Unpriced", "Renamed"])
    await until(lambda: person.page.header.title.text() == "Renamed")
    shutil.rmtree(priced)
    await until(lambda: spending.text() == "Spent today: unknown")
    assert person.window.welcome.isVisible()

    elsewhere = Store(tmp_path / "theirs")
    store("c", *done("From afar."), name="Theirs", into=elsewhere)
    person.window.open_store(elsewhere)
    await person.sees_row("From afar.")
    assert len(person.listed) == 2
    assert sorted(path.name for path in elsewhere.root.rglob("*")) == ["c", "journal.jsonl"]


async def test_every_tab_stop_has_a_name_and_comes_in_reading_order(person):
    store("a", *call("get", {}), *done())
    await person.open_window()
    start = widget = person.window.sidebar.new
    names = []
    while not names or widget is not start:
        if (
            widget.isVisible()
            and widget.isEnabled()
            and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ):
            names.append(widget.accessibleName() or widget.text())
        widget = QWidget.nextInFocusChain(widget)
    assert names == [
        *("New Session", "Search sessions", "Filter by status and agent"),
        *("Sessions", "Demos", "Find in this session", "Run Again"),
        *("Iterations", "Context", "Cost", "Tokens", "Time"),
        *("Timeline", "Details", "Model call", "Details of the selected row", "Message"),
    ]


@pytest.mark.filterwarnings("ignore:.*setActiveWindow")
async def test_a_dialog_deleted_while_in_front_leaves_nothing_on_stop_all(person, until):
    await person.open_window()
    frame, stop_all = person.window, person.window.stop_all
    users = len(stop_all.associatedObjects())
    dialog = QDialog(frame)
    box = QLineEdit(dialog)
    QApplication.setActiveWindow(dialog)  # As one that closed before it had been activated.
    box.setFocus()
    dialog.deleteLater()
    await until(lambda: not isValid(dialog))
    assert len(stop_all.associatedObjects()) == users
