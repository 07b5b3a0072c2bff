"""Starting, holding and stopping real agents from the window."""

import psutil
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from mihari.session import lock

WORKER = """
    @tool
    def work(step: str) -> str:
        '''Work.'''
        effect(step)
        wait_for(step)
        return step

    steps = call("work", step="first"), call("work", step="second"), "Finished."
    agent = Agent(model=Scripted(*steps), tools=[work])
"""


def worker(mihari, *settings):
    mihari.agent(WORKER)
    definition = mihari.folder / "worker.toml"
    definition.write_text("\n".join(['source = "agent.py:agent"', *settings]))
    return str(definition)


def drop(file, onto):
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(str(file))])
    how = (Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0))
    QApplication.sendEvent(onto, QDragEnterEvent(QPointF(5, 5), *how))
    QApplication.sendEvent(onto, QDropEvent(QPointF(5, 5), *how))


async def test_a_dropped_agent_is_paused_told_stopped_and_continued(person, until, mihari):
    mihari.agent(WORKER)
    await person.open_window()
    drop(mihari.folder / "agent.py", person.window)
    dialog = await person.dialog()
    assert dialog.picker.spec().endswith("agent.py:agent")
    dialog.prompt.setPlainText("Work twice.")
    await person.click("More options")
    dialog.more.rules["allow"].setPlainText("work\n")
    dialog.more.limits.edits["max_cost"].setText("lots")
    await person.click("Start")
    await until(lambda: dialog.problem.text().startswith("Cost in US dollars: 'lots' is not"))
    dialog.more.limits.edits["max_cost"].setText("2")
    await person.click("Start")

    await person.sees_status("Halted (no price)")
    await person.click("Continue")
    (await person.dialog()).fields.edits["price"].setText("1000/0")
    await person.click("Apply")
    await until(lambda: mihari.effects == ["first"])
    await until(lambda: person.page.gauges.cost.used == "$0.10")
    assert person.page.gauges.cost.limit == "$2.00"
    await person.click("Pause")
    await person.sees_status("Paused")
    person.send("Be quick.")
    await person.sees_row("Be quick.")
    mihari.release("first")
    await person.sees_row("→ first")
    assert len(mihari.requests) == 1
    await person.click("Resume")
    await until(lambda: "second" in mihari.effects)
    assert "Be quick." in mihari.last_request_text()

    await person.click("Stop")
    await person.sees_status("Stopped")
    assert "Cut off: work" in person.rows[-1]
    await until(lambda: not mihari.processes())
    mihari.release("second")
    await person.click("Continue")
    await person.sees_status("Done")


async def test_a_slow_stop_can_be_cut_short(person, until, mihari):
    await person.open_window()
    mihari.agent(WORKER + "    import atexit; atexit.register(wait_for, 'never')")
    terminal = mihari.start("run", "agent.py:agent", "Go.", "--allow", "work", "--grace", "10m")
    await until(lambda: mihari.effects and person.listed)
    person.open_session("agent.py")
    await person.click("Stop")
    await person.sees_status("Stopping…")
    await person.click("Kill Now")
    await person.sees_status("Stopped")
    assert mihari.finish(terminal).code == 4


async def test_closing_asks_about_running_agents(person, until, mihari):
    await person.open_window()
    await person.start(worker(mihari), "Go.")
    await person.answer("Approve")
    await until(lambda: mihari.effects and person.listed[0] == "Running")
    for choice in ("Cancel", "Leave Them Running"):
        assert person.window.isVisible()
        person.window.close()
        await person.click(choice)
        await until(lambda: not person.window.is_closing)
    assert not person.window.isVisible()
    assert lock.is_held(mihari.latest)

    await person.open_window()
    person.window.close()
    await person.click("Stop Them")
    await until(lambda: not person.window.isVisible())
    assert mihari.session().status == "stopped"


async def test_a_killed_supervisor_never_shows_as_running(person, until, mihari):
    await person.open_window()
    spec = mihari.agent(WORKER)
    doomed, other = (mihari.start("run", spec, "Go.", "--allow", "work") for _ in range(2))
    await until(lambda: len(mihari.effects) == 2)
    psutil.Process(doomed.pid).kill()
    await until(lambda: any("Failed (crash)" in row for row in person.listed))
    await person.click("Stop All")
    await until(lambda: any("Stopped" in row for row in person.listed))
    assert (mihari.finish(doomed).code, mihari.finish(other).code) == (-9, 4)


async def test_a_script_shows_its_output_and_warns_before_it_runs_again(person, until, mihari):
    script = mihari.folder / "job.py"
    mihari.agent("effect('top'); print('<b>starting</b>'); 1 / 0", script.name)
    await person.open_window()
    await person.start(str(script))
    await person.sees_status("Failed")
    assert "<b>starting</b>" in person.rows
    assert "ZeroDivisionError" in person.rows[-1]
    assert "most recent call last" not in person.details
    person.follow_link("Show the traceback")
    assert "most recent call last" in person.details

    await person.click("Continue")
    assert "from the beginning" in (await person.dialog()).message.text()
    assert mihari.effects == ["top"]
    await person.click("Restart")
    await until(lambda: mihari.effects == ["top", "top"])


async def test_a_spent_budget_is_raised_on_the_way_to_continuing(person, until, mihari):
    mihari.release("first")
    mihari.release("second")
    spec = mihari.agent(WORKER)
    assert mihari("run", spec, "Go.", "--allow", "work", "--max-tokens", 100).code == 3
    await person.open_window()
    assert person.page.gauges.tokens.tone == "danger"

    person.send("And then?")
    await person.click("Cancel")
    await until(lambda: person.page.composer.box.text() == "And then?")
    await person.click("Continue")
    (await person.dialog()).fields.edits["max_tokens"].setText("10k")
    await person.click("Apply")
    await person.sees_status("Done")
    assert (person.page.gauges.tokens.limit, person.page.gauges.tokens.tone) == ("10k", "accent")


async def test_a_sub_agent_is_nested_and_fills_the_same_gauge(person, until, mihari):
    spec = mihari.agent("""
        helper = Agent(name="helper", model=Scripted("Helped."))
        model = Scripted(call("helper", input="Help."), "Over.")
        agent = Agent(model=model, tools=[helper.as_tool()])
    """)
    await person.open_window()
    person.window.new_session(spec)
    dialog = await person.dialog()
    dialog.prompt.setPlainText("Go.")
    dialog.more.limits.edits["max_iterations"].setText("4")
    await person.click("Start")
    await person.answer("Approve")
    await person.sees_status("Done")
    nested = person.page.timeline.rows.summary_at(person.rows.index("helper  Helped."))
    gauge = person.page.gauges.iterations
    assert (nested.depth, gauge.used, gauge.limit, gauge.tone) == (1, "3", "4", "accent")


async def test_the_window_asks_where_a_project_has_moved_to(person, until, mihari):
    mihari.folder = mihari.folder / "shop"
    mihari.folder.mkdir()
    mihari("run", mihari.agent('agent = Agent(model=Scripted("Hello."))'), "Go.")
    mihari.folder = mihari.folder.rename(mihari.folder.with_name("store"))
    await person.open_window()
    await until(lambda: person.listed)
    person.open_session("agent.py")
    await person.sees_status("Done")
    person.send("Again.")
    await person.click("Choose Folder…")
    chooser = await until(lambda: person.window.findChild(QFileDialog))
    chooser.setDirectory(str(mihari.folder))
    chooser.accept()
    await person.sees_row("The agent has moved to")
    await until(lambda: len(mihari.requests) == 2)
    assert "Again." in mihari.last_request_text()
