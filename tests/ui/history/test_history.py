import time

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from mihari.session import journal
from mihari.session import records as r
from mihari.session.store import Store
from mihari.supervisor import control
from tests.history.test_branch import STUCK
from tests.support.journals import call, done, store
from tests.support.strands_folders import contents, write_folders
from tests.support.trash import own_trash


def offered(view):
    """Right-click the selected row. Returns the entries of its menu that can be chosen."""
    at = view.visualRect(view.currentIndex()).center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, view.viewport().mapToGlobal(at))
    QApplication.sendEvent(view.viewport(), event)
    menu = QApplication.activePopupWidget()
    menu.close()
    return {each.text(): each for each in menu.actions() if each.isEnabled()}


def titles(person):
    return sorted(row.partition(",")[0] for row in person.listed if "," in row)


async def test_search_and_filters_follow_what_changes(person, until):
    store("a", *call("look_up", {"city": "ﾄｳｷｮｳ"}), *done())
    store("b", r.RunEnded("stopped"), name="Counter", prompt="トウキョウまで数えて")
    other = store("c", *done(), name="Orders too")
    await person.open_window()
    search = person.window.sidebar.search

    search.text.setText("トウキョウ")
    await until(lambda: titles(person) == ["Find the order.", "トウキョウまで数えて"])
    person.window.activateWindow()
    search.open()
    await until(lambda: search.text.hasFocus())
    QTest.keyClick(search.text, Qt.Key.Key_Down)
    assert person.window.sidebar.view.hasFocus()
    control.rename(other, "トウキョウ trip")
    await until(lambda: search.count.text() == "3 found")
    await person.click("Filter by status and agent")
    search.status.setCurrentText("Done")
    await until(lambda: titles(person) == ["Find the order.", "トウキョウ trip"])
    search.agent.setCurrentText("Orders")
    await until(lambda: titles(person) == ["Find the order."])
    search.text.setText("nowhere")
    await until(lambda: search.count.text() == "No session matches." and not person.listed)
    search.clear()
    assert len(titles(person)) == 3 and not search.count.isVisible()


async def test_rename_export_delete_and_clear_out(person, until, isolated, tmp_path, monkeypatch):
    trashed = own_trash(isolated, monkeypatch)
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: 1_600_000_000.0)
        store("old", *done(), name="Ancient")
    store("new", *done())
    await person.open_window()
    sessions = person.window.sidebar.view
    await person.sees_status("Done")

    offered(sessions)["Rename…"].trigger()
    (await person.dialog()).title.setText("<b>注文</b>")
    await person.click("Rename")
    await until(lambda: "<b>注文</b>" in titles(person) and not QApplication.activeModalWidget())

    offered(sessions)["Export a Report…"].trigger()
    dialog = await person.dialog()
    assert not dialog.testOption(dialog.Option.DontConfirmOverwrite)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "fresh"))
    dialog.accept()
    await until(
        lambda: (f := tmp_path / "fresh.md").exists() and "Found it." in f.read_text("utf-8")
    )

    person.window.history.clear_out.trigger()
    listing = (await person.dialog()).listing.text()
    assert "Ancient" in listing and "注文" not in listing and trashed() == []
    await person.click("Move to Trash")
    await until(lambda: titles(person) == ["<b>注文</b>"] and not QApplication.activeModalWidget())

    person.window.history.clear_out.trigger()
    assert not (await person.dialog()).ok.isEnabled()
    await person.click("Cancel")

    offered(sessions)["Move to Trash…"].trigger()
    await person.click("Move to Trash")
    await until(lambda: not person.listed)
    assert trashed() == ["new", "old"] and not person.window.history.delete.isEnabled()


async def test_one_click_goes_back_and_a_row_can_be_branched_from(person, until, mihari):
    mihari("run", mihari.agent(STUCK), "Find it", "--allow", "*")
    original = mihari.latest
    before = contents(original)
    await person.open_window()

    await person.click("Branch Before Loop")
    person.window.history.go_back.trigger()
    await person.sees_row("Took another way.")
    await person.sees_status("Done")
    assert len(Store().ids()) == 2 and any("not undone" in row for row in person.rows)

    person.window.show_session(original.name)
    await person.sees_row("no such order")
    person.select("Find it")
    assert list(offered(person.page.timeline)) == ["Copy"]
    person.select("×2")
    offered(person.page.timeline)["Branch from Here…"].trigger()
    dialog = await person.dialog()
    await person.click("Branch")
    await until(lambda: "needs a prompt" in dialog.problem.text())
    dialog.message.setPlainText("Ask the shop")
    await person.click("Branch")
    await person.sees_row("Ask the shop")
    await person.sees_status("Done")
    assert sum("no such order" in row for row in person.rows) == 1
    assert journal.load(mihari.latest).answer == "Took another way."
    assert len(Store().ids()) == 3 and contents(original) == before


async def test_a_folder_of_strands_can_only_be_read(person, until, tmp_path):
    write_folders(tmp_path)
    await person.open_window()
    person.window.browse_for_store()
    dialog = await person.dialog()
    dialog.fileSelected.emit(str(tmp_path / "snapshots"))
    dialog.reject()

    await person.sees_row("×4")
    assert not any(map(person.button, ("Continue", "Run Again", "Send a Hint", "Stop")))
    assert not person.page.composer.isVisible()
    assert list(offered(person.window.sidebar.view)) == ["Export a Report…"]
    person.select("×4")
    assert list(offered(person.page.timeline)) == ["Copy"]

    person.window.new_session()  # In the copy, it would be lost.
    assert person.window.watcher.store.root == Store().root
