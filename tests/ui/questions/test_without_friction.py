"""Questions keep out of the way of typing, and are quick to answer."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox

from mihari.agents import remembered
from mihari.ui.dialogs import input_guard
from tests.support import journals
from tests.support.person import find_button, words_in

CHAT = """
agent = Agent(model=Scripted(lambda messages: wait_for("reply") or "Hello."))
while (line := input("You: ")) != "bye":
    agent(line)
"""
DELETES = """
@tool
def look():
    "Look."
    return "a.txt is a copy"

@tool(context=True)
def delete(tool_context: ToolContext):
    "Delete."
    if tool_context.interrupt("sure", reason="Really?") == "y":
        effect("deleted")

agent = Agent(model=Scripted(call("look"), call("delete"), "Done."), tools=[look, delete])
"""


async def test_a_dialog_waits_for_a_pause_and_loses_no_key(person, until):
    journals.store("shown", *journals.done())
    await person.open_window()
    box, questions = person.page.composer.box, person.window.questions
    box.setFocus()
    QTest.keyClicks(box, "Hal")
    journals.parked("asks", journals.approval())
    while not questions.banner.isVisible():
        QTest.keyClicks(box, "f")
        await asyncio.sleep(0.05)
    assert questions.dialog is None and "Allow lookup?" in questions.banner.text.text()
    dialog = await person.dialog("Allow lookup?")
    before = box.text()
    QTest.keyClicks(dialog.body, "y")
    assert (box.text(), dialog.isVisible()) == (before + "y", False)
    await until(questions.banner.isVisible)
    await person.click("Answer now")
    await person.dialog("Allow lookup?")


async def test_a_chat_has_no_dialogs_and_each_turn_shows_once(person, until, mihari):
    mihari.start("run", mihari.agent(CHAT).removesuffix(":agent"))
    await until(lambda: mihari.latest)
    await person.open_window()
    await person.sees_row("Your turn")
    person.send("One.")
    await until(lambda: mihari.requests)
    person.send("Two.")  # The model is still replying.
    await person.sees_row("Two.")
    mihari.release("reply")
    await person.sees_row("Your turn")
    assert QApplication.activeModalWidget() is None
    person.send("bye")
    await person.sees_status("Done")
    assert person.rows[:-1] == ["One.", "Two.", "Hello.", "Hello.", "bye"]
    heard = [each["messages"][-1]["content"] for each in mihari.requests]
    assert heard == [[{"text": "One."}], [{"text": "Two."}]]


async def test_a_tool_that_asks_by_itself_may_start_unasked(person, until, mihari, monkeypatch):
    spec = mihari.agent(DELETES)
    await person.open_window()
    monkeypatch.setattr(input_guard, "DELAY_MS", 60_000)
    mihari.start("run", spec, "Go.", "--allow", "look")
    dialog = await person.dialog("Allow delete?")
    assert "look\n    a.txt is a copy" in words_in(dialog) and "Last time" not in words_in(dialog)
    await person.press("Ctrl+Shift+Y")
    assert mihari.session().questions[0].kind == "approval" and dialog.isVisible()
    monkeypatch.setattr(input_guard, "DELAY_MS", 1)
    QTest.keyClick(dialog, Qt.Key.Key_A)
    for text, keys in (("Allow delete?", "Ctrl+Shift+Y"), ("Really?", "Ctrl+Shift+D")):
        await person.dialog(text)
        await until(lambda: person.button("Approve"))
        await person.press(keys)
    await person.sees_status("Done")
    assert mihari.effects == []

    mihari.start("run", spec, "Again.", "--allow", "look")
    await person.dialog("Last time, this tool asked you its own question")
    await until(lambda: person.button("Approve"))
    await person.answer("Always let it start")
    await person.dialog("Really?")
    assert remembered.load(spec).allow == ("delete",)


async def test_a_limit_can_be_kept_for_the_agent_and_forgotten(person, until, mihari):
    mihari.agent(DELETES)
    definition = mihari.folder / "desk.toml"
    definition.write_text('source = "agent.py:agent"\nmax_iterations = 1')
    remembered.change(str(definition), add={"allow": ["*"]})
    await person.open_window()
    await person.start(str(definition), "Go.")
    dialog = await person.dialog("Reached the limit of 1 iterations.")
    dialog.findChild(QCheckBox).setChecked(True)
    await person.answer("1 more")
    await person.dialog("Really?")
    assert mihari.session().limit == 2
    assert mihari("run", definition, "Go.", "--no-wait", "--json").json["iterations"] == 2
    assert "max_iterations = 2" in mihari("rules", definition).out
    assert "max_iterations" not in mihari("rules", definition, "--reset-limits").out


async def test_a_chord_that_is_still_held_leaves_the_next_dialog_unarmed(
    person, until, monkeypatch
):
    chord = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    armed, buttons = [], []

    def held():
        armed.extend(each.isEnabled() for each in buttons)
        return chord if len(armed) < 3 else Qt.KeyboardModifier.NoModifier

    await person.open_window()
    monkeypatch.setattr(QGuiApplication, "queryKeyboardModifiers", held)
    journals.parked("asker", journals.approval())
    buttons.append(find_button(await person.dialog("asker"), "Approve"))
    await until(buttons[0].isEnabled)
    assert armed[:3] == [False] * 3
