"""From a moment inside a real agent until the window has painted it."""

import asyncio
import gc
import os
import statistics
import time

import qasync
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from mihari.session.question import Reply
from mihari.session.state import Call
from mihari.session.store import Store
from mihari.supervisor import control, prepare
from mihari.ui import background
from mihari.ui.questions.dialog import QuestionDialog
from mihari.ui.shell.main_window import MainWindow
from mihari.ui.widgets import theme
from tests.benchmarks.rig import is_quick, ms, scratch, table

OPEN = QuestionDialog.open
AGENT = """
import random

@tool
def stamp(at: float):
    "Carries the moment at which the model asked for it."
    return f"{{at}} {{random.random()}}"

def think(messages):
    time.sleep(0.1 + random.random() / 10)
    return call("stamp", at=time.time()) if len(messages) < 2 * {count} else "Done."

agent = Agent(model=Scripted(think, log=False), tools=[stamp])
"""


class Paints(QObject):
    """Notes when each stamped call, and each dialog about one, is first painted.

    It filters only those widgets: a filter on the application would slow every event.
    """

    def __init__(self, window):
        super().__init__()
        self._window, self.rows, self.dialogs = window, {}, {}
        window.page.timeline.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            dialog = self._window.questions.dialog
            if watched is self._window.page.timeline.viewport():
                for row in (self._window.page.session.rows or [])[-3:]:
                    if isinstance(row, Call):
                        self.rows.setdefault(row.id, time.time() - row.args["at"])
            elif dialog and watched is dialog:
                question = dialog.question
                self.dialogs.setdefault(question.id, time.time() - question.args["at"])
        return False


async def watch(mihari, window, count, allow):
    paints = Paints(window)
    QuestionDialog.open = lambda dialog: (dialog.installEventFilter(paints), OPEN(dialog))
    choices = {"allow": allow, "max_iterations": 1000}
    request = prepare.new_session(
        Store(), mihari.agent(AGENT.format(count=count)), "go", choices=choices
    )
    await window.sessions.start(request)
    id, answered = request.new.id, set()
    while id not in window.watcher.summaries or window.watcher.summaries[id].live:
        await asyncio.sleep(0.05)
        for question in paints.dialogs.keys() - answered:
            answered.add(question)
            await asyncio.to_thread(control.answer, Store().root / id, question, Reply("allow"))
    window.page.timeline.viewport().removeEventFilter(paints)
    return paints


def row(name, delays):
    delays = list(delays.values())
    worst = statistics.quantiles(delays, n=100, method="inclusive")[-1]
    return name, len(delays), ms(statistics.median(delays)), ms(worst)


async def run(mihari, count):
    window = MainWindow(Store())
    window.show()
    gc.freeze()
    background.collect_garbage_on_this_thread()
    events = await watch(mihari, window, count, allow=["stamp"])
    questions = await watch(mihari, window, count, allow=[])
    rows = [
        row("a call, until its row", events.rows),
        row("a question, until its dialog", questions.dialogs),
    ]
    table("From the agent to the screen", ["", "samples", "median", "99th percentile"], rows)
    window.close_now()


def main():
    count = 10 if is_quick() else 150
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with scratch() as mihari:
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        theme.apply(app)
        qasync.run(run(mihari, count))


if __name__ == "__main__":
    main()
