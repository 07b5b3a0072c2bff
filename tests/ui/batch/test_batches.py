import csv

from PySide6.QtCore import Qt

from mihari.agents import remembered
from mihari.session.records import BatchRef
from mihari.session.store import Store
from tests.support.journals import approval, parked
from tests.support.night_shift import batch_of, latest, statuses
from tests.support.trash import own_trash


def rows(page):
    model = page.table.model()
    return [[model.index(n, c).data() for c in (0, 2, 5)] for n in range(model.rowCount())]


async def batch_page(person, until):
    return await until(lambda: (page := person.window.batches.page) and page.isVisible() and page)


async def test_a_batch_from_its_dialog_to_its_export(person, until, mihari, qtmodeltester):
    _, agent, _ = batch_of(mihari)
    (mihari.folder / "orders.csv").write_bytes("種類\nok <b>\nloop\nrefund\n".encode("cp932"))
    await person.open_window()
    person.window.new_batch()
    dialog = await person.dialog()
    dialog.picker.choose(agent.removesuffix(":agent"))
    dialog.tasks.file.edit.setText(str(mihari.folder / "orders.csv"))
    await until(lambda: "can't be decoded" in dialog.tasks.summary.text())
    dialog.tasks.encoding.setEditText("cp932")
    dialog.tasks.template.setText("{種類}")
    await until(lambda: dialog.tasks.summary.text() == "Tasks: 3")
    assert dialog.tasks.prompts[0].text() == "ok <b>"

    await person.click("Start")
    await until(dialog.tools.isVisible)
    await person.click("Start")
    await until(lambda: "Every tool would ask" in dialog.problem.text())
    assert not latest()
    dialog.tools.tools.item(0).setCheckState(Qt.CheckState.Checked)
    dialog.terms.edits["jobs"].setText("2")
    await person.click("Start")

    page = await batch_page(person, until)
    page.table.selectRow([row[0] for row in rows(page)].index("2"))
    await until(lambda: page.status.text() == "Waiting")
    assert [row[:2] for row in rows(page)] == [
        ["3", "Waiting"],
        ["2", "Halted (loop)"],
        ["1", "Done"],
    ]
    assert [task.number for task in page.table.chosen()] == [2]
    assert page.progress.counts.text() == "1 done · 1 waiting · 1 to review"
    await until(lambda: person.listed[:1] == ["Needs you"])
    assert len(person.listed) == 2 and person.window.questions.dialog is None
    qtmodeltester.check(page.table.model())

    page.table.selectRow(0)
    await person.click("Open Session")
    await person.click("Answer…")
    await person.answer("Approve")
    await person.sees_status("Done")
    person.open_session("orders.csv")
    await until(lambda: page.status.text() == "Needs review")

    page.table.selectRow([row[0] for row in rows(page)].index("1"))
    await person.click("Run Again")
    await person.click("Run Again", await person.dialog())
    await until(lambda: mihari.effects.count("ok <b>") == 2 and not latest().has_runner)
    await until(lambda: page.progress.counts.text() == "2 done · 1 to review")
    await person.press("Ctrl+E")
    chooser = await person.dialog()
    chooser.fileSelected.emit(str(mihari.folder / "out.csv"))
    chooser.reject()
    await until((mihari.folder / "out.csv").exists)
    with (mihari.folder / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["done", "halted", "done"]


async def test_stop_all_ends_a_batch_from_a_terminal_and_resume_goes_on(person, until, mihari):
    await person.open_window()
    runner = mihari.start(*batch_of(mihari, "hold", "hold 2", "ok"), "--allow", "lookup")
    await until(lambda: mihari.effects and any("1 running" in row for row in person.listed))
    person.window.new_session()
    dialog = await person.dialog()
    prompt = dialog.prompt.text()
    await until(lambda: person.window.stop_all in dialog.actions())
    await person.press("Ctrl+Alt+.")
    await until(lambda: runner.poll() is not None)
    assert dialog.prompt.text() == prompt
    await person.click("Cancel")
    assert mihari.finish(runner).code == 3 and statuses() == ["stopped", "pending", "pending"]

    person.open_session("tasks.txt")
    page = await batch_page(person, until)
    remembered.change("/another.py:agent", add={"deny": ["shell"]})
    person.window.edit_rules()
    rules = await person.dialog()
    rules.action.choose("deny")
    rules.rule.setPlainText("lokup")
    await person.click("Add")
    await until(rules.spelling_warning.isVisible)
    assert rules.spelling_warning.text() == "No tool is named lokup. Did you mean lookup?"
    assert remembered.load(latest().state.plan.session.agent.spec).deny == ("lokup",)
    await person.click("Revoke")
    await until(rules.spelling_warning.isHidden)
    await person.click("Close")

    await person.click("Resume…")
    await person.click("Resume")
    await until(lambda: len(mihari.effects) == 2 and page.stop.isEnabled())
    await person.press("Ctrl+.")
    await until(lambda: page.status.text() == "Stopped")
    assert not person.window.session_actions.stop.isEnabled()
    person.window.resize(900, 560)
    await until(lambda: page.width() < 700)
    assert page.table.columnWidth(1) > page.table.columnWidth(2)
    assert [row[1] for row in rows(page)] == ["Stopped", "Stopped", "Not begun"]


async def test_a_trial_reports_in_the_dialog_and_the_demo_starts_from_its_tile(person, until):
    await person.open_window()
    person.window.new_batch()
    dialog = await person.dialog()
    dialog.picker.agents.setCurrentIndex(dialog.picker.agents.findData("demo:night"))
    await person.click("Rules and limits of each task")
    assert dialog.tasks.isVisible() and not dialog.more.folder.isEnabled()
    assert dialog.more.folder.edit.placeholderText() == "Set by the agent"
    await person.click("Try 3")
    await until(lambda: "Likely for all 12 tasks" in dialog.findings.text())
    assert statuses() == ["halted", "done", "done"]
    await person.click("Cancel")

    await person.click("Demos")
    await person.click("Night batch")
    page = await batch_page(person, until)
    await until(lambda: len(rows(page)) == 12)
    person.window.close()
    assert "Still running: Night batch · night.csv." in (await person.dialog()).message.text()
    await person.click("Stop Them")
    await until(person.window.isHidden)
    assert "pending" in statuses() and not latest().has_runner and not latest().under_way


async def test_from_a_trial_to_the_trash(person, until, mihari, isolated, monkeypatch):
    trashed = own_trash(isolated, monkeypatch)
    _, agent, tasks = batch_of(mihari, "ok **1**", "refund 2", "ok 3", "other 4")
    await person.open_window()
    person.window.new_batch()
    dialog = await person.dialog()
    dialog.picker.choose(agent.removesuffix(":agent"))
    dialog.tasks.file.edit.setText(str(tasks))
    dialog.terms.edits["jobs"].setText("3")
    dialog.more.rules["allow"].setPlainText("lookup(prompt=ok*)")
    await person.click("Try 3")
    await until(lambda: "Rules needed: refund" in dialog.findings.text())
    assert statuses() == ["done", "stopped", "done"]
    assert dialog.tools.tools.item(0).text() == "lookup would ask, except for lookup(prompt=ok*)"
    assert dialog.height() <= dialog.screen().availableGeometry().height()
    dialog.tools.tools.item(1).setCheckState(Qt.CheckState.Checked)
    await person.click("Start")

    page = await batch_page(person, until)
    await until(lambda: page.progress.counts.text() == "3 done · 1 waiting")
    await until(lambda: page.status.text() == "Waiting")
    assert sorted(mihari.effects) == ["ok **1**", "ok 3", "refund 2"]
    assert rows(page)[1] == ["1", "Done", "Did ok 1"]
    parked("outsider", approval(), batch=BatchRef("another", 1))
    await until(lambda: "outsider" in person.window.watcher.summaries)
    await person.press("Ctrl+Shift+A")
    queue = await person.dialog("Waiting for you")
    assert queue.list.count() == 1 and "other 4" in queue.list.item(0).text()
    queue.reject()

    await person.click("Stop")
    await until(lambda: page.status.text() == "Needs review")
    person.window.history.delete.trigger()
    await person.click("Move to Trash")
    await until(lambda: len(trashed()) == 3 and not page.isVisible())
    assert len(set(Store().ids()) - {"outsider"}) == 3 and latest().state.plan.trial_of
