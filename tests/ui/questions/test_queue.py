"""Which dialog opens when, and what can't answer it."""

import random
import sys

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QTextEdit

from mihari.session import journal
from mihari.session import records as r
from mihari.session.question import Input, Interrupt, LimitQuestion
from mihari.session.store import Store
from mihari.supervisor import control
from mihari.ui.dialogs import input_guard
from mihari.ui.rules.rule_box import RuleBox
from mihari.words import say
from tests.support.journals import approval, done, parked, store
from tests.support.person import find_button, words_in

Key = Qt.Key


def press(key):
    QTest.keyClick(QApplication.activeModalWidget().focusWidget(), key)


async def message_box(person):
    """Show a finished session, with the cursor in its message box."""
    person.window.show_session(store("other", *done()).name)
    await person.sees_status("Done")
    person.window.activateWindow()
    person.page.composer.box.setFocus()
    return person.page.composer.box


async def test_one_at_a_time_oldest_first_and_closing_means_later(person, until):
    await person.open_window()
    parked("newer", approval(), at=3)
    older = parked("older", approval(), at=2)
    parked("nightly", approval(), at=1, batch=r.BatchRef("b", 0))
    first = await person.dialog("older")
    assert first.isModal()
    assert find_button(first, "2 more waiting")
    first.close()
    await person.click("Later", await person.dialog("newer"))
    parked("newest", approval(), at=4)  # Any of the others would be asked before it.
    await person.click("Later", await person.dialog("newest"))
    assert journal.load(older).questions

    await until(lambda: not person.window.questions.dialog)
    person.window.questions.show_for("older")
    await person.click("3 more waiting", await person.dialog("older"))
    queue = await person.dialog("Waiting for you")
    assert queue.list.count() == 4
    await person.click("Open", queue)
    await person.dialog("nightly")


async def test_the_queue_follows_questions_that_come_and_go_and_keeps_its_selection(person, until):
    def batch_task(name, at):
        return parked(name, approval(), at=at, batch=r.BatchRef("b", at))

    def listed():
        return [queue.list.item(n).text().split()[-1] for n in range(queue.list.count())]

    await person.open_window()
    first = batch_task("first", 1)
    last = batch_task("last", 4)
    await until(lambda: len(person.window.watcher.summaries) == 2)
    person.window.questions.show_queue()
    queue = await person.dialog("Waiting for you")
    queue.list.setCurrentRow(1)
    control.stop(first)
    await until(lambda: listed() == ["last"])
    batch_task("second", 2)
    batch_task("third", 3)
    await until(lambda: listed() == ["second", "third", "last"])
    await person.click("Open", queue)
    assert last.name in words_in(await person.dialog("Allow lookup?"))


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the button is shown as disabled.")
async def test_the_window_behind_can_be_closed_but_takes_no_key(person, until):
    class Marks(QObject):
        def eventFilter(self, watched, event):
            if event.type() in (QEvent.Type.WindowBlocked, QEvent.Type.WindowUnblocked):
                marks.append(event.type())
            return False

    await person.open_window()
    box = await message_box(person)
    marks, behind = [], person.window.windowHandle()
    behind.installEventFilter(Marks(person.window))
    parked("asker", approval())
    await person.click("Edit", await person.dialog("asker"))
    await person.click("Cancel", await person.dialog("Edit the arguments"))
    dialog = await person.dialog("asker")
    # Qt drops the close button's event for a blocked window, and a test can't send that event.
    await until(lambda: marks[-1] == QEvent.Type.WindowUnblocked)
    QTest.keyClick(behind, Key.Key_A)
    assert dialog.isModal() and dialog.windowHandle().transientParent() is behind
    assert not box.text()


async def test_another_folders_questions_wait_to_be_asked_for(person, tmp_path):
    await person.open_window()
    theirs, asked = Store(tmp_path / "theirs"), []
    parked("unasked", approval(), at=1, into=theirs)
    parked("wanted", approval(), at=2, into=theirs)
    person.window.questions.about_to_ask.connect(asked.append)
    person.window.open_store(theirs)
    await person.sees_status("Needs approval")
    await person.click("Answer…")
    await person.dialog("wanted")
    assert asked == ["wanted"]


async def test_it_closes_when_answered_elsewhere_and_stop_withdraws_the_question(person, until):
    await person.open_window()
    first, second = parked("first", approval(), at=1), parked("second", approval(), at=2)
    await person.click("Edit", await person.dialog("first"))
    await person.dialog("Edit the arguments")
    control.stop(first)
    await person.click("Stop", await person.dialog("second"))
    await person.waits_for(second, "stopped")
    await until(lambda: not QApplication.activeModalWidget())


@pytest.mark.parametrize(
    "question",
    [
        approval(),
        Interrupt("q1", say("Delete?"), name="confirm"),
        Input("q1", say("Name?"), free_text=True),
        LimitQuestion("q1", say("Limit"), more=25),
    ],
    ids=lambda question: question.kind,
)
async def test_no_stray_key_or_click_answers_and_the_draft_is_kept(
    person, until, question, monkeypatch
):
    await person.open_window()
    monkeypatch.setattr(input_guard, "DELAY_MS", 60_000)
    box = await message_box(person)
    QTest.keyClicks(box, "half a thought")
    box.moveCursor(QTextCursor.MoveOperation.PreviousWord)
    parked("asker", question)
    await until(person.window.questions.banner.isVisible)
    person.window.questions.show_for("asker")
    dialog, emitted = await person.dialog("asker"), []
    dialog.replied.connect(emitted.append)
    dialog.stop_wanted.connect(lambda: emitted.append("stop"))
    keys = [Key.Key_Return, Key.Key_Enter, Key.Key_Space, Key.Key_Tab, Key.Key_Y, Key.Key_Backtab]
    for key in random.Random(1).choices(keys, k=100):
        press(key)
    for text in ("Approve", "Deny", "Send", "25 more", "Stop"):
        if found := find_button(dialog, text):
            QTest.mouseClick(found, Qt.MouseButton.LeftButton)
    assert dialog.isVisible()
    assert not emitted
    press(Key.Key_Escape)
    await until(lambda: box.hasFocus())
    assert box.text() == "half a thought"
    assert box.textCursor().position() == len("half a ")


async def test_typing_on_after_a_pause_answers_nothing_but_the_keyboard_reaches_all(person, until):
    await person.open_window()
    parked("asker", approval())
    dialog, emitted = await person.dialog("asker"), []
    dialog.replied.disconnect()
    dialog.replied.connect(emitted.append)
    approve = find_button(dialog, "Approve")
    await until(approve.isEnabled)
    press(Key.Key_Return)
    press(Key.Key_Y)
    assert not approve.isEnabled()
    await until(approve.isEnabled)
    reached = []
    while dialog.focusWidget() is not approve and len(reached) < 20:
        press(Key.Key_Tab)
        reached.append(dialog.focusWidget())
    assert {find_button(dialog, text) for text in ("Edit", "Later", "Stop", "Deny")} <= set(reached)
    press(Key.Key_Return)
    assert not emitted
    press(Key.Key_Space)
    assert [reply.verdict for reply in emitted] == ["allow"]


async def test_text_stays_text_and_none_of_it_is_cut_off(person, until):
    await person.open_window()
    args = {"command": "echo <b>a</b> " + "w" * 900, "name": "report\u202etxt.hs", "<i>k</i>": 1}
    parked("asker", approval(tool="<h1>shell</h1>", **args))
    dialog = await person.dialog("Allow <h1>shell</h1>?")
    await until(find_button(dialog, "Approve").isEnabled)
    for text in (args["command"], "report<U+202E>txt.hs", "<i>k</i>"):
        assert text in words_in(dialog)
    for block in dialog.findChildren(QTextEdit):
        assert block.document().size().height() <= block.viewport().height()
    assert not find_button(dialog, "There is more below")


async def test_every_one_of_many_calls_together_is_reached_by_reading_on(person, until):
    await person.open_window()
    parked("asker", *(approval(f"q{n}", order=f"order-{n}") for n in range(20)))
    await person.click("See 20 calls together", await person.dialog("order-0"))
    dialog = await person.dialog("Allow these 20 calls?")
    more = await until(lambda: find_button(dialog, "There is more below"))
    await until(lambda: more.click() or "order-19" in words_in(dialog))
    assert all(f"order-{n}" in words_in(dialog).split() for n in range(20))


async def test_a_huge_argument_comes_in_pages_and_says_so(person, until):
    await person.open_window()
    parked("asker", approval(data="x" * 5_000_000 + "the end"))
    dialog = await person.dialog("page 1 of 626")
    await until(lambda: find_button(dialog, "There is more below"))
    await person.click("Last", dialog)
    await person.dialog("the end")
    await person.click("Edit", dialog)
    await person.dialog("too long to edit")


async def test_stop_and_stop_all_work_from_a_question(person, until):
    folders = [parked(f"asker{n}", approval(), at=n + 1) for n in range(3)]
    await person.open_window()
    await until(lambda: person.button("Stop All", person.window.questions.dialog))
    await person.press_in_question("Ctrl+.")
    await until(lambda: person.page.session.id == "asker1")
    assert [journal.load(each).status for each in folders] == ["stopped", "waiting", "waiting"]
    await person.press_in_question("Ctrl+Alt+.")
    await until(lambda: {journal.load(each).status for each in folders} == {"stopped"})


async def test_the_asker_is_shown_unless_there_is_a_draft(person, until):
    await person.open_window()
    box = await message_box(person)
    QTest.keyClicks(box, "half a thought")
    parked("first", Input("q1", say("Name?"), free_text=True))
    dialog = await until(lambda: person.window.questions.dialog)
    await until(lambda: person.button("Send", dialog))
    assert person.page.session.id == "other"
    assert not isinstance(dialog.focusWidget(), QLineEdit)
    await person.answer("Later")
    box.clear()
    parked("second", approval())
    await until(lambda: person.page.session.id == "second")


async def test_the_queue_can_be_limited_to_some_sessions(person):
    for number in range(3):
        parked(f"task{number}", approval(), batch=r.BatchRef("b", number))
    await person.open_window()
    person.window.questions.show_queue(["task1"])
    queue = (await person.dialog()).list
    assert queue.count() == 1
    assert "task1" in queue.item(0).text()


async def test_a_question_grows_when_others_join_it(person, until):
    parked("asker", approval(tool="shell", command="echo a"))
    await person.open_window()
    dialog = await until(lambda: person.window.questions.dialog)
    dialog.show_others(3, 3)
    await until(lambda: person.button("Approve", dialog))
    await until(lambda: not dialog.body.verticalScrollBar().maximum())


async def test_a_providers_tool_is_allowed_for_the_session_or_for_its_server(person, until):
    await person.open_window()
    question = approval(tool="mcp", server_url="https://shop.test/mcp")
    parked("asker", replace(question, is_offer=True))
    dialog = await person.dialog("holds for the whole session")
    await person.click("Always for this agent", dialog)
    assert dialog.findChild(RuleBox).text() == "mcp(server_url=https://shop.test/mcp)"
    assert not find_button(dialog, "Once")
