"""The real window in Japanese, at its smallest: every screen, and every text box."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QInputMethodEvent, QTextLayout
from PySide6.QtTest import QSignalSpy, QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QPushButton, QWidget

from mihari.agents import catalog
from mihari.batch import control, orders
from mihari.batch.records import Terms
from mihari.batch.task_file import TaskFile
from mihari.session.question import Input, Interrupt, LimitQuestion
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.rules.tools_dialog import ToolsDialog
from mihari.ui.shell import language
from mihari.ui.widgets import theme
from mihari.ui.widgets.text import LineEdit, TextEdit
from mihari.words import say
from tests.support.journals import approval, parked
from tests.support.proofreading import clipped_in, english_in, finish_layout

CONTENT = """
    cleanup counter lookup pingpong night refund orders scripted paths confirm delete next step
    ERROR not found English Amazon Bedrock Anthropic Del default utf localhost shell
    Look order its tasks
"""
"""Names, and what the agents here say: text that is not Mihari's to translate."""


@pytest.fixture
def reader(person, themed_app):
    language.apply(themed_app, "ja")
    yield Reader(person)
    language.apply(themed_app, "en")


class Reader:
    def __init__(self, at_window):
        self.person, self.faults = at_window, []

    async def open_window(self):
        await self.person.open_window()
        self.person.window.resize(1024, 640)
        return self.person.window

    def read(self, name, screen):
        finish_layout(screen)
        self.faults += [f"{name}, English: {text}" for text in english_in(screen, CONTENT)]
        self.faults += [f"{name}, clipped: {text}" for text in clipped_in(screen)]
        scrolls = isinstance(screen, FormDialog)  # Then the display is its bound.
        tallest = screen.screen().availableSize().height() if scrolls else 640
        if screen.width() > 1024 or screen.height() > tallest:
            self.faults.append(f"{name} is too large: {screen.size()}")
        for box in screen.findChildren(QWidget):
            if isinstance(box, QLineEdit | QPlainTextEdit) and not box.isReadOnly():
                self._convert_in(box, screen)

    async def read_dialog(self, name, *clicks):
        """As it opens, and after each click. Then close it."""
        dialog = await self.person.dialog()
        self.read(name, dialog)
        for text in clicks:
            await self.person.click(text, dialog)
            top = QApplication.activeModalWidget()
            self.read(f"{name}, {text}", top)
            if top is not dialog:
                top.reject()
        dialog.reject()

    def _convert_in(self, box, screen):
        """Enter in the middle of a conversion neither sends, nor clicks, nor closes."""
        assert isinstance(box, LineEdit | TextEdit)
        if box.isVisible() and box.isEnabled():
            buttons = screen.findChildren(QPushButton)
            spies = [QSignalSpy(box.submitted), *(QSignalSpy(each.clicked) for each in buttons)]
            QTest.keyClick(box, Qt.Key.Key_End)  # Or the conversion replaces what is selected.
            before = box.text()
            QApplication.sendEvent(box, QInputMethodEvent("へんかん", []))
            for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                QTest.keyClick(box, key)
                QTest.keyClick(box, key, Qt.KeyboardModifier.ControlModifier)
            QApplication.sendEvent(box, QInputMethodEvent())
            sent = any(spy.count() for spy in spies)
            assert (sent, box.text(), screen.isVisible()) == (False, before, True), box


async def test_the_forms(reader, until):
    window = await reader.open_window()
    reader.read("welcome", window)
    window.new_session()
    await reader.read_dialog("new session", "詳細オプション")
    window.new_agent()
    await reader.read_dialog("new agent", "自分のコード")
    window.new_batch()
    tasks = (await reader.person.dialog()).tasks
    tasks.fill(orders.demo_tasks())
    await until(tasks.summary.text)
    await reader.read_dialog("new batch", "タスクごとのルールと上限")
    await window.edit_settings()
    await reader.read_dialog("settings")
    window.history.clear_out.trigger()
    await reader.read_dialog("clear out")
    assert not reader.faults, "\n".join(reader.faults)


async def test_each_kind_of_question(reader, until):
    asks = say("{text}", text="注文を取り消しますか？")
    limit = say("The iteration limit of {count} is reached.", count=25)
    questions = {
        "approval": approval(tool="shell", command="ls /tmp"),
        "interrupt": Interrupt("q", asks, name="confirm"),
        "input": Input("q", asks, free_text=True),
        "choice": Input("q", asks, choices=("t", "y", "n")),
        "limit": LimitQuestion("q", limit, more=25),
    }
    for number, question in enumerate(questions.values()):
        parked(f"orders{number}", question, at=number + 1.0)
    window = await reader.open_window()
    for kind in questions:
        await until(lambda: window.questions.dialog and window.questions.dialog.isVisible())
        clicks = ("このエージェントで常に", "編集") if kind == "approval" else ()
        await reader.read_dialog(kind, *clicks)
    window.questions.show_queue()
    await reader.read_dialog("queue")
    reader.read("waiting", window)
    assert not reader.faults, "\n".join(reader.faults)


async def test_a_session_that_loops(reader, until):
    window = await reader.open_window()
    await window.sessions.start_demo("demo:lookup")
    await reader.person.sees_status("中断（ループ）")
    await reader.person.sees_row("見つかりませんでした")
    reader.person.select("A-1042")
    reader.read("halted", window)
    window.page.find_bar.open()
    window.sidebar.search.open()
    reader.person.select("lookup")
    reader.read("search", window)
    for name in ("branch", "rename", "delete"):
        getattr(window.history, name).trigger()
        await reader.read_dialog(name)
    window.session_actions.limits.trigger()
    await reader.read_dialog("limits")
    window.edit_rules()
    await reader.read_dialog("rules")
    ToolsDialog(window, window.watcher.store, window.page.session).open()
    await reader.read_dialog("tools")
    assert not reader.faults, "\n".join(reader.faults)


async def test_a_batch_with_a_task_that_waits(reader, until, tmp_path):
    (tmp_path / "tasks.txt").write_text("注文 A-1046 を調べてください。", encoding="utf-8")
    window = await reader.open_window()
    tasks = TaskFile(tmp_path / "tasks.txt")
    control.start(orders.new_batch(window.watcher.store, orders.DEMO, tasks, Terms()))
    window.show_session(next(iter(await until(lambda: window.batches.watcher.reports))))
    await until(lambda: reader.person.button("回答…"))
    reader.read("batch", window)
    assert not reader.faults, "\n".join(reader.faults)


def test_each_demo_is_given_a_prompt_that_it_knows_for_japanese(reader):
    assert all(any("ぁ" <= each <= "ヿ" for each in demo.prompt) for demo in catalog.demos())


def test_kanji_take_their_japanese_forms(reader):
    for font in (theme.font(), theme.mono_font()):
        layout = QTextLayout("直角", font)
        layout.beginLayout()
        layout.createLine()
        layout.endLayout()
        (run,) = layout.glyphRuns()
        assert not run.rawFont().familyName().endswith((" SC", " TC", " HK", " KR"))
    code = QFontMetrics(theme.mono_font())
    assert code.horizontalAdvance("iii") == code.horizontalAdvance("WWW")
