"""Which dialog opens when, and what can't answer it."""

import asyncio
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTextEdit

from mihari.session import journal
from mihari.session import records as r
from mihari.session.question import Input, Interrupt, LimitQuestion
from mihari.session.store import Store
from mihari.supervisor import control
from mihari.ui.dialogs import input_guard
from mihari.ui.dialogs.text_view import TextBlock, page_ends
from mihari.words import say
from tests.support.dialogs import approval, find_button, parked, words_in

Key = Qt.Key


def press(key):
    QTest.keyClick(QApplication.activeModalWidget().focusWidget(), key)


async def test_one_at_a_time_oldest_first_and_closing_means_later(person):
    parked("newer", approval(), at=3)
    older = parked("older", approval(), at=2)
    parked("nightly", approval(), at=1, batch=r.BatchRef("b", 0))
    first = await person.sees("older")
    assert first.isModal()
    assert find_button(first, "2 more waiting")
    first.close()
    await person.clicks(await person.sees("newer"), "Later")
    await asyncio.sleep(0.3)
    assert QApplication.activeModalWidget() is None
    assert journal.load(older).questions

    person.questions.show_for("older")
    await person.clicks(await person.sees("older"), "2 more waiting")
    queue = await person.sees("Waiting for you")
    assert queue.list.count() == 3
    await person.clicks(queue, "Open")
    await person.sees("nightly")


async def test_the_queue_follows_questions_that_come_and_go_and_keeps_its_selection(person):
    def task(name, at):
        return parked(name, approval(), at=at, batch=r.BatchRef("b", at))

    def listed():
        return [queue.list.item(n).text().split()[-1] for n in range(queue.list.count())]

    first = task("first", 1)
    last = task("last", 4)
    await person.is_left_alone()
    person.questions.show_queue()
    queue = await person.sees("Waiting for you")
    queue.list.setCurrentRow(1)
    control.stop(first)
    await person.until(lambda: listed() == ["last"])
    task("second", 2)
    task("third", 3)
    await person.until(lambda: listed() == ["second", "third", "last"])
    await person.clicks(queue, "Open")
    assert last.name in words_in(await person.sees("Allow lookup?"))


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the button is shown as disabled.")
async def test_the_window_behind_can_be_closed_but_takes_no_key(person):
    class Marks(QObject):
        def eventFilter(self, watched, event):
            if event.type() in (QEvent.Type.WindowBlocked, QEvent.Type.WindowUnblocked):
                marks.append(event.type())
            return False

    marks, behind = [], person.window.windowHandle()
    behind.installEventFilter(Marks(person.window))
    parked("asker", approval())
    await person.clicks(await person.sees("asker"), "Edit")
    await person.clicks(await person.sees("Edit the arguments"), "Cancel")
    dialog = await person.sees("asker")
    # Qt drops the close button's event for a blocked window, and a test can't send that event.
    await person.until(lambda: marks[-1] == QEvent.Type.WindowUnblocked)
    QTest.keyClick(behind, Key.Key_A)
    assert dialog.isModal() and dialog.windowHandle().transientParent() is behind
    assert not person.window.text()


async def test_another_folders_questions_wait_to_be_asked_for(person, tmp_path):
    parked("theirs", approval(), store=Store(tmp_path))
    person.watcher.open(Store(tmp_path))
    await person.until(lambda: person.watcher.summaries)
    await asyncio.sleep(0.3)
    assert person.questions.dialog is None
    person.questions.show_for("theirs")
    await person.sees("theirs")


async def test_it_closes_when_settled_elsewhere_and_stop_withdraws_the_question(person):
    first, second = parked("first", approval(), at=1), parked("second", approval(), at=2)
    await person.clicks(await person.sees("first"), "Edit")
    await person.sees("Edit the arguments")
    control.stop(first)
    await person.clicks(await person.sees("second"), "Stop")
    await person.waits_for(second, "stopped")
    await person.is_left_alone()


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
async def test_no_stray_key_or_click_answers_and_the_draft_is_kept(person, question, monkeypatch):
    monkeypatch.setattr(input_guard, "DELAY_MS", 60_000)
    person.window.activateWindow()
    QTest.keyClicks(person.window, "half a thought")
    person.window.moveCursor(QTextCursor.MoveOperation.PreviousWord)
    parked("asker", question)
    dialog, heard = await person.sees("asker"), []
    dialog.replied.connect(heard.append)
    dialog.stop_wanted.connect(lambda: heard.append("stop"))
    keys = [Key.Key_Return, Key.Key_Enter, Key.Key_Space, Key.Key_Tab, Key.Key_Y, Key.Key_Backtab]
    for key in random.Random(1).choices(keys, k=100):
        press(key)
    for text in ("Approve", "Deny", "Send", "25 more", "Stop"):
        if found := find_button(dialog, text):
            QTest.mouseClick(found, Qt.MouseButton.LeftButton)
    assert dialog.isVisible()
    assert not heard
    press(Key.Key_Escape)
    await person.until(lambda: person.window.hasFocus())
    assert person.window.text() == "half a thought"
    assert person.window.textCursor().position() == len("half a ")


async def test_typing_on_after_a_pause_answers_nothing_but_the_keyboard_reaches_all(person):
    parked("asker", approval())
    dialog, heard = await person.sees("asker"), []
    dialog.replied.disconnect()
    dialog.replied.connect(heard.append)
    approve = find_button(dialog, "Approve")
    await person.until(approve.isEnabled)
    press(Key.Key_Return)
    press(Key.Key_Y)
    assert not approve.isEnabled()
    await person.until(approve.isEnabled)
    reached = []
    while dialog.focusWidget() is not approve and len(reached) < 20:
        press(Key.Key_Tab)
        reached.append(dialog.focusWidget())
    assert {find_button(dialog, text) for text in ("Edit", "Later", "Stop", "Deny")} <= set(reached)
    press(Key.Key_Return)
    assert not heard
    press(Key.Key_Space)
    assert [reply.verdict for reply in heard] == ["allow"]


async def test_text_stays_text_and_none_of_it_is_cut_off(person):
    args = {"command": "echo <b>a</b> " + "w" * 900, "name": "report\u202etxt.hs", "<i>k</i>": 1}
    parked("asker", approval(tool="<h1>shell</h1>", **args))
    dialog = await person.sees("Allow <h1>shell</h1>?")
    await person.until(find_button(dialog, "Approve").isEnabled)
    for text in (args["command"], "report<U+202E>txt.hs", "<i>k</i>"):
        assert text in words_in(dialog)
    for block in dialog.findChildren(QTextEdit):
        assert block.document().size().height() <= block.viewport().height()
    assert not find_button(dialog, "There is more below")


async def test_every_one_of_many_calls_together_is_reached_by_reading_on(person):
    parked("asker", *(approval(f"q{n}", order=f"order-{n}") for n in range(20)))
    await person.clicks(await person.sees("order-0"), "See 20 calls together")
    dialog = await person.sees("Allow these 20 calls?")
    more = await person.until(lambda: find_button(dialog, "There is more below"))
    await person.until(lambda: more.click() or "order-19" in words_in(dialog))
    assert all(f"order-{n}" in words_in(dialog).split() for n in range(20))


async def test_a_huge_argument_comes_in_pages_and_says_so(person):
    parked("asker", approval(data="x" * 5_000_000 + "the end"))
    dialog = await person.sees("page 1 of 626")
    await person.until(lambda: find_button(dialog, "There is more below"))
    await person.clicks(dialog, "Last")
    await person.sees("the end")
    await person.clicks(dialog, "Edit")
    await person.sees("too long to edit")


@pytest.mark.parametrize(
    "text", ["", "a", "\n" * 900, "a\n" * 300, "b" * 16_000, "c" * 90 + "\n" * 9000]
)
def test_pages_leave_nothing_out(text):
    ends = page_ends(text)
    pages = [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    assert "".join(pages) == text
    assert all(len(page) <= 8000 and page.count("\n") <= 300 for page in pages)


PIECES = ["rm", "if", "<<E", "E", "$(", "${", "$((", "<U+202E>", "😀", *" \n\t\\'\"`)}#;|&>=+-"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["command", "diff"]))
def test_colouring_changes_no_character(text, syntax):
    block = TextBlock(text, syntax=syntax)
    assert block.toPlainText() == text
