"""The window: its launch, and how it bears scale."""

import asyncio
import gc
import os
import subprocess
import sys
import time
from pathlib import Path

import qasync
from PySide6.QtWidgets import QApplication

from mihari.session import journal, summary
from mihari.session.store import Store
from mihari.ui import garbage, theme
from mihari.ui.frame import Frame
from mihari.ui.workbench import Workbench
from tests.benchmarks.rig import median_seconds, ms, scratch, table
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
from tests.benchmarks.rig import median_seconds, ms, scratch, table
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


ROWS = []


def time_launches():
    launches = {
        "an empty PySide6 window": EMPTY_WINDOW,
        "Mihari's window, first painted": MIHARI_WINDOW,
        "with its controls painted": MIHARI_CONTROLS,
    }
    times = {
        name: median_seconds(
            lambda c=code: subprocess.run([sys.executable, "-c", c], check=True), 11
        )
        for name, code in launches.items()
    }
    baseline = next(iter(times.values()))
    rows = [(name, ms(took), f"{took / baseline:.1f}") for name, took in times.items()]
    table("Launch, with 5,000 sessions", ["until", "time", "ratio"], rows)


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
    ROWS.append((name, ms(took), ms(longest)))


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
    garbage.collect_on_this_thread()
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

    streams = subprocess.Popen([sys.executable, "-c", STREAMS], cwd=Path(__file__).parents[2])
    await measure("20 streams begin", lambda: None, lambda: "stream19" in known)
    await measure(
        "20 streams go on",
        lambda: bench.show_session("stream0"),
        lambda: streams.poll() is not None,
    )
    await asyncio.sleep(2)
    before = time.process_time()
    await asyncio.sleep(3)
    ROWS.append(("CPU in 3 idle seconds", ms(time.process_time() - before), ""))
    table("Scale", ["", "time", "longest stall"], ROWS)
    bench.close()


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with scratch():
        fill_store()
        time_launches()
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        theme.apply(app)
        qasync.run(run())


if __name__ == "__main__":
    main()
