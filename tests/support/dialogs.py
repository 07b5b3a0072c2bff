"""Using the question dialogs as a person does, over a stand-in for the main window."""

import contextlib

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QTextEdit

from mihari.session import origin
from mihari.session import records as r
from mihari.session.options import AgentRef, Options
from mihari.session.question import Approval
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.supervisor import control, prepare
from mihari.ui.questions.queue import QuestionQueue
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.text import TextEdit
from mihari.words import say

TOOLS = '''
    @tool
    def shell(command: str) -> str:
        """Pretends to run a command."""
        effect(command)
        return "ran " + command

    @tool
    def lookup(id: int) -> str:
        """Finds an order."""
        effect(id)
        return f"order {id}"
'''


def agent_with(mihari, steps):
    return mihari.agent(
        f"{TOOLS}\n    agent = Agent(model=Scripted({steps}), tools=[shell, lookup])"
    )


def begin(spec, prompt="Go.", **more):
    request = prepare.new_session(Store(), spec, prompt, **more)
    control.start(request)
    return Store().root / request.new.id


def approval(id="q1", tool="lookup", **args):
    return Approval(id, say("Allow {tool}?", tool=tool), tool=tool, args=args)


def parked(name, *questions, at=1.0, batch=None, store=None):
    """A parked session with no agent behind it, for what needs no answer."""
    folder = (store or Store()).root / name
    agent = AgentRef(f"/agents/{name}.py:agent", name, "python", "/agents")
    header = r.Header(r.FORMAT, name, agent, Options(), batch=batch, origin=origin.own(), at=at)
    asked = [r.Asked(msgspec.structs.replace(each, parkable=True), at=at) for each in questions]
    write_journal(folder, [header, r.RunStarted(True, at=at), *asked, r.RunEnded("waiting", at=at)])
    return folder


def find_button(dialog, text):
    named = [b for b in dialog.findChildren(QPushButton) if text in (b.text(), b.accessibleName())]
    return next((each for each in named if each.isVisible()), None)


def words_in(dialog):
    labels = [each.text() for each in dialog.findChildren(QLabel) if each.isVisible()]
    blocks = [each.toPlainText() for each in dialog.findChildren(QTextEdit) if each.isVisible()]
    return "\n".join(labels + blocks)


class Person:
    def __init__(self, until):
        self.until = until
        self.window = TextEdit()
        self.window.show()
        self.watcher = SessionWatcher(parent=self.window)
        self.questions = QuestionQueue(self.window, self.watcher)

    async def sees(self, text):
        """The dialog on top, once it says this."""

        def dialog():
            top = QApplication.activeModalWidget()
            return top if top and text in words_in(top) else None

        return await self.until(dialog)

    async def clicks(self, dialog, text):
        found = await self.until(lambda: (b := find_button(dialog, text)) and b.isEnabled() and b)
        QTest.mouseClick(found, Qt.MouseButton.LeftButton)

    async def waits_for(self, folder, status):
        def summary():
            known = self.watcher.summaries.get(folder.name)
            return known and known.status == status and not known.live and known

        return await self.until(summary)

    def leave_at_once(self):
        self.questions.close()
        self.watcher.close()

    async def is_left_alone(self):
        await self.until(lambda: self.watcher.is_loaded and not QApplication.activeModalWidget())


@contextlib.contextmanager
def person_at_window(until):
    person = Person(until)
    yield person
    person.leave_at_once()
    person.window.deleteLater()
