"""The window around an open question, and on a small screen."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from mihari.session import journal
from mihari.session import records as r
from mihari.session.question import Input
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.widgets.text import Label
from mihari.words import say
from tests.support import journals
from tests.support.dialogs import approval, parked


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
    journals.store("other", *journals.done())
    await person.open_window()
    await person.sees_status("Done")
    box = person.page.composer.box
    box.setFocus()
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


async def test_up_in_the_timeline_starts_from_its_end(person):
    journals.store("long", *[r.Notice(say("Limit")) for _ in range(60)], *journals.done())
    await person.open_window()
    await person.sees_status("Done")
    timeline = person.page.timeline
    timeline.setFocus()
    QTest.keyClick(timeline, Qt.Key.Key_Up)
    assert timeline.selected() is person.page.session.rows[-1]


async def test_a_form_taller_than_the_screen_keeps_its_buttons_on_it(person, until):
    await person.open_window()
    form = FormDialog(person.window, "Tall", "Save")
    form.lay_out(*(Label("A row") for _ in range(200)))
    form.open()
    await until(lambda: form.body.verticalScrollBar().maximum())
    assert form.height() < form.screen().availableSize().height()
    assert form.rect().contains(form.ok.geometry())


async def test_a_question_grows_when_others_join_it(person, until):
    parked("asker", approval(tool="shell", command="echo a"))
    await person.open_window()
    dialog = await until(lambda: person.window.questions.dialog)
    dialog.show_others(3, 3)
    await until(lambda: person.button("Approve", dialog))
    await until(lambda: not dialog.body.verticalScrollBar().maximum())


async def test_the_first_session_comes_into_view_with_its_heading(person, until):
    for number in range(30):
        journals.store(f"s{number:02}", *journals.done())
    await person.open_window()
    sidebar, model = person.window.sidebar, person.window.sidebar.model
    await until(lambda: len(model.row_of) == 30)
    ids = list(model.row_of)
    person.window.show_session(ids[-1])
    assert sidebar.view.rowViewportPosition(0) < 0
    person.window.show_session(ids[0])
    assert sidebar.view.rowViewportPosition(0) == 0
