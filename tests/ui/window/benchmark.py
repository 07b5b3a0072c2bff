"""How the window bears scale. Run: python -m tests.ui.window.benchmark"""

import asyncio
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time

import qasync
from PySide6.QtWidgets import QApplication

from mihari.session import journal, summary
from mihari.session import records as r
from mihari.session.question import Question
from mihari.session.store import Store
from mihari.session.writer import Writer
from mihari.ui import theme
from mihari.ui.frame import Frame
from mihari.ui.workbench import Workbench
from mihari.words import say
from tests.ui.window.journals import call, done, reply, store

EMPTY_WINDOW = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
class Empty(QMainWindow):
    def paintEvent(self, event): os._exit(0)
app = QApplication(); window = Empty(); window.show(); app.exec()
"""
MIHARI_WINDOW = """
import os
from mihari.cli import main
from mihari.ui.frame import Frame
Frame.paintEvent = lambda *_: os._exit(0)
main()
"""
MIHARI_CONTROLS = """
import os
from mihari.cli import main
from mihari.ui.sidebar.sidebar import Sidebar
Sidebar.paintEvent = lambda *_: os._exit(0)
main()
"""
STREAMS = """
import time
from mihari.session import records as r
from mihari.session.writer import Writer
from tests.ui.window.journals import done, store
writers = [Writer(store(f"stream{n}", *done())) for n in range(20)]
for writer in writers:
    writer.append(r.RunStarted(attended=True))
    writer.append(r.ModelStarted("m", "t1"))
for n in range(250):
    time.sleep(0.02)
    for writer in writers:
        writer.append(r.Text("m", "A few **more** words. " + "\\n\\n" * (n % 9 == 0)))
"""


def launch_ms(code):
    def once():
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        return time.perf_counter() - began

    return round(statistics.median(once() for _ in range(7)) * 1000)


async def measure(name, begin, finished):
    """The stall is the window's own CPU time between two turns of its loop."""
    began, turn, longest = time.perf_counter(), time.thread_time(), 0.0
    begin()
    while True:
        is_over = finished()
        await asyncio.sleep(0.001)
        longest, turn = max(longest, time.thread_time() - turn), time.thread_time()
        if is_over:
            break
    took = time.perf_counter() - began
    print(f"{name:36} {took * 1000:6.0f} ms, longest stall {longest * 1000:3.0f} ms")


def fill_store():
    for n in range(5000):
        folder = store(f"s{n}", *done())
        summary.save(folder, journal.load(folder))
    steps = ((*reply(f"Step **{n}**."), *call(f"tool{n % 5}", {"n": n})) for n in range(16_667))
    long = store("long", *(record for step in steps for record in step), *done())
    big = store("big", *call("dump", {}, "x" * 5_000_000), *done())
    for folder in (long, big, store("newest", *done())):
        summary.save(folder, journal.load(folder))


async def run():
    frame = Frame()
    frame.show()
    bench = Workbench(frame, Store())
    bench.desk.close()
    page, known = bench.page, bench.watcher.summaries
    gc.freeze()
    await asyncio.sleep(0)
    await measure("List 5,000 sessions", lambda: None, lambda: bench.watcher.is_loaded)
    await measure(
        "Open 100,000 records", lambda: bench.show_session("long"), lambda: page.feed.is_ready
    )
    await measure("Jump to their middle", lambda: page.jump(16_000), lambda: True)
    await measure(
        "Find in them", lambda: page.find_bar.text.setText("Found it"), page.timeline.rows.rowCount
    )
    await measure(
        "Open a 5 MB result", lambda: bench.show_session("big"), lambda: page.feed.is_ready
    )

    streams = subprocess.Popen([sys.executable, "-c", STREAMS])
    await measure("20 streams begin", lambda: None, lambda: "stream19" in known)
    await measure(
        "20 streams go on",
        lambda: bench.show_session("stream0"),
        lambda: streams.poll() is not None,
    )
    with Writer(bench.watcher.folder("newest")) as writer:
        writer.append(r.RunStarted(attended=True))
        await asyncio.sleep(1)
        asked = r.Asked(Question("q1", "input", say("Go on?")))
        await measure(
            "Notice a question", lambda: writer.append(asked), lambda: known["newest"].questions
        )
        writer.append(r.RunEnded("stopped"))
    await asyncio.sleep(2)
    before = time.process_time()
    await asyncio.sleep(3)
    print(f"CPU in 3 idle seconds: {(time.process_time() - before) * 1000:.1f} ms")
    bench.close()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["MIHARI_HOME"] = home
        fill_store()
        print(f"Launch to paint: {launch_ms(MIHARI_WINDOW)} ms")
        print(f"Launch to controls: {launch_ms(MIHARI_CONTROLS)} ms")
        print(f"An empty PySide6 window: {launch_ms(EMPTY_WINDOW)} ms")
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        theme.apply(app)
        qasync.run(run())


if __name__ == "__main__":
    main()
