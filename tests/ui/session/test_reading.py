"""Reading a stored session: the timeline, the pane and the strip."""

import json
import weakref

import pytest
from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest

from mihari.session import records as r
from mihari.session.journal import journal_of
from mihari.session.question import Approval
from mihari.session.writer import Writer
from mihari.words import say
from tests.support.journals import call, done, reply, store


def edited_call():
    question = Approval("q1", say("Run?"), call="edited", tool="pay", args={"usd": 900})
    return [
        r.CallRequested("edited", "t1", "pay", {"usd": 900}),
        r.Asked(question),
        r.Answered("q1", "allow", args={"usd": 9}),
        r.CallRequested("edited", "t1", "pay", {"usd": 9}),
        r.CallStarted("edited", say("you")),
        r.CallEnded("edited", "ok", "paid"),
    ]


def png():
    picture, saved = QImage(30, 20, QImage.Format.Format_RGB32), QBuffer()
    picture.fill(Qt.GlobalColor.red)
    picture.save(saved, "PNG")
    return bytes(saved.data().data())


async def test_find_and_filters_narrow_the_timeline(person, qtbot, until):
    store(
        "a",
        *call("search", {"q": "注文 Straße"}, id="first"),
        *call("search", {"q": "x"}, "timed out", "error"),
        *call("search", {"q": "注文 Straße"}, ended={"repeat": 1, "related": ("first",)}),
        *edited_call(),
        *done(),
    )
    await person.open_window()
    everything = person.rows
    await person.click("Find in this session")
    for kind, icon in (("Errors", "timed out"), ("Repeats", "×2"), ("Decisions", "pay")):
        await person.click(kind)
        await until(lambda icon=icon: [icon in row for row in person.rows] == [True])
    await person.click("All")
    person.page.find_bar.text.setText("注文 STRASSE")
    await until(lambda: person.page.find_bar.count.text() == "2 found")

    qtbot.mouseClick(person.page.strip, Qt.MouseButton.LeftButton, pos=QPoint(45, 35))
    assert person.rows == everything
    assert "timed out" in person.details


async def test_a_filter_takes_in_a_call_that_fails_later(person, until):
    with Writer(store("a", *done())) as writer:
        asked, started, failed = call("slow", {}, "broke", "error")
        for record in (r.RunStarted(attended=True), asked, started):
            writer.append(record)
        await person.open_window()
        await person.click("Find in this session")
        await person.click("Errors")
        assert person.rows == []
        writer.append(failed)
        await person.sees_row("broke")


async def test_the_pane_has_the_whole_of_a_call(person):
    nested = {"order": {"lines": [{"sku": "deep-inside"}]}}
    images = (r.Image("png", png()), r.Image("png", b"not a picture"))
    store(
        "a", *edited_call(), *call("get", {}, json.dumps(nested), ended={"images": images}), *done()
    )
    await person.open_window()
    person.select("pay")
    assert "Decided by\nyou" in person.details
    assert person.details.index('"usd": 9\n') < person.details.index('"usd": 900')

    person.select("get")
    assert "deep-inside" not in person.details
    person.follow_link("{ … 1 }")
    assert '"sku": "deep-inside"' in person.details
    assert "An image that can't be shown." in person.details
    person.follow_link("Copy", 1)
    assert json.loads(QGuiApplication.clipboard().text()) == nested
    person.follow_link("Copy", 2)
    assert QGuiApplication.clipboard().image().width() == 30


async def test_a_huge_result_comes_in_parts_and_copies_whole(person, qtbot):
    result = "x" * 5_000_000 + "the end"
    store("a", *call("dump", {}, result), *done())
    await person.open_window()
    person.select("dump")
    assert len(person.details) < 10_000
    person.follow_link("Previous")
    assert "the end" in person.details
    qtbot.keyClick(person.page.timeline, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text().endswith(result)


async def test_an_answer_too_long_for_the_timeline_fills_the_pane(person):
    store("a", *call("get", {}), *done("A finding.\n\n" * 1000 + "The last word."))
    await person.open_window()
    assert "The last word." not in person.details
    person.follow_link("Previous")
    assert person.details.rstrip().endswith("The last word.")


async def test_the_pane_lets_go_of_what_it_showed(person, until):
    store("a", *call("get", {"id": 1}), *done())
    await person.open_window()
    shown = weakref.ref(person.page.pane.document())
    person.select("Found it.")
    await until(lambda: shown() is None)


async def test_the_pane_has_the_whole_of_a_long_notice(person):
    store("a", r.Notice(say("{text}", text="Mind this. " * 500 + "The end.")), *done())
    await person.open_window()
    person.select("Mind this.")
    person.follow_link("Next")
    assert person.details.endswith("The end.")


async def test_the_strip_underlines_the_mark_that_was_clicked(person, qtbot):
    store("a", *(record for n in range(700) for record in call("t", n)), *done())
    await person.open_window()
    strip = person.page.strip
    for x in range(20, strip.width() - 20, 37):
        qtbot.mouseClick(strip, Qt.MouseButton.LeftButton, pos=QPoint(x, 35))
        picture, y = strip.grab().toImage(), strip.height() - 4
        underline = [
            at for at in range(8, picture.width() - 8) if picture.pixelColor(at, y).value() < 128
        ]
        assert underline and abs(underline[0] - x) <= 2


async def test_the_timeline_follows_the_end_until_it_is_scrolled_up(person, until):
    rows = [record for n in range(300) for record in (*reply(f"Step {n}.\n\nOn."), *call("t", n))]
    with Writer(store("a", *rows, *done())) as writer:
        await person.open_window()
        view = person.page.timeline
        bar = view.verticalScrollBar()
        writer.append(r.Output("one more"))
        await person.sees_row("one more")
        assert bar.value() == bar.maximum() > 0

        bar.setValue(bar.maximum() // 2)
        top = view.rowAt(0)
        writer.append(r.Output("and another"))
        await person.sees_row("and another")
        assert view.rowAt(0) == top
        await person.click("Latest")
        assert bar.value() == bar.maximum()


@pytest.mark.parametrize(
    ("journal", "message"), [(b'{"format": 99}\n', "newer Mihari"), (b"", "journal is empty")]
)
async def test_a_session_that_cannot_be_opened_says_why(person, journal, message):
    journal_of(store("a")).write_bytes(journal)
    await person.open_window()
    assert message in person.listed[1]
    assert person.page.placeholder.isVisible()
    assert message in person.page.placeholder.text.text()


async def test_a_damaged_session_shows_what_can_be_read(person):
    journal = journal_of(store("a", *call("get", {}), *done()))
    journal.write_bytes(journal.read_bytes().replace(b'"call_started"', b"\xff"))
    await person.open_window()
    assert "damaged" in person.page.banner.text.text()
    assert "Found it." in person.rows


async def test_find_takes_a_windows_path_and_opens_a_long_text_at_its_match(person, until):
    long = "Hay.\n\n" * 3000 + "The needle.\n\n" + "Hay.\n\n" * 3000
    listed = call("list", {}, json.dumps([*range(3000), "The needle", "注文", *range(3000)]))
    store("a", *call("read", {"path": r"C:\Users\me"}, long), *listed, *reply(long), *done())
    await person.open_window()
    bar = person.page.find_bar
    bar.open()
    for escaped_in_json, tool in ((r"c:\users", "read"), ("注文", "list")):
        bar.text.setText(escaped_in_json)
        await until(lambda tool=tool: [tool in row for row in person.rows] == [True])
    bar.text.setText("the needle")
    await until(lambda: bar.count.text() == "3 found")
    for _ in ("the text", "the JSON", "the reply"):
        bar.text.submitted.emit()
        await until(lambda: person.page.pane.textCursor().selectedText() == "The needle")


async def test_up_in_the_timeline_starts_from_its_end(person):
    store("long", *[r.Notice(say("Limit")) for _ in range(60)], *done())
    await person.open_window()
    await person.sees_status("Done")
    timeline = person.page.timeline
    timeline.setFocus()
    QTest.keyClick(timeline, Qt.Key.Key_Up)
    assert timeline.selected() is person.page.session.rows[-1]
