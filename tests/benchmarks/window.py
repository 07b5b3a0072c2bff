"""The window: its launch, and how it bears scale."""

import asyncio
import gc
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import qasync
from PySide6.QtWidgets import QApplication

from mihari.session import journal, summary
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.shell.main_window import MainWindow
from mihari.ui.widgets import theme
from tests.benchmarks.rig import is_quick, ms, scratch, table
from tests.support.journals import Conversation, call, done, reply, store

CLICK_WHEN_SHOWN = """
import os, time
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QPushButton

def report():
    print(time.monotonic(), time.process_time(), flush=True)
    os._exit(0)

def click_when_shown():
    [window] = [each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow)]
    if not window.windowHandle().isExposed():
        return QTimer.singleShot(0, click_when_shown)
    [button] = [each for each in window.findChildren(QPushButton) if each.text() == "Demos"]
    button.clicked.connect(report)  # It runs after the window's own slot.
    at, left = QPointF(2, 2), Qt.MouseButton.LeftButton
    for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
        event = QMouseEvent(kind, at, at, left, left, Qt.KeyboardModifier.NoModifier)
        QApplication.postEvent(button, event)

run_loop = QApplication.exec
QApplication.exec = lambda app: (QTimer.singleShot(0, click_when_shown), run_loop())
"""
EMPTY_WINDOW = """
app, window = QApplication(), QMainWindow()
window.setCentralWidget(QPushButton("Demos"))
window.show()
app.exec()
"""
MIHARI_WINDOW = """
from mihari.cli import main
main()
"""
STREAMS = """
import time
from mihari.session import records as r
from mihari.session.writer import Writer
from tests.support.journals import done, store
writers = [Writer(store(f"stream{n}", *done())) for n in range(20)]
for writer in writers:
    writer.append(r.RunStarted(attended=True))
    writer.append(r.ModelStarted("m", "t1"))
for n in range(250):
    time.sleep(0.02)
    for writer in writers:
        writer.append(r.Text("m", "A few **more** words. " + "\\n\\n" * (n % 9 == 0)))
"""
DENSE = """
## Finding {n}
- **Order {n}** has `status` *late*, see [the log](http://logs.test/{n}) and ~~not~~ `sku`.
  - `a` **b** *c* `d` **e**

| key | value |
|---|---|
| `id` | **{n}** |

```python
retry({n})
```
"""
ANSWERS = {
    "dense Markdown": "".join(DENSE.format(n=n) for n in range(500)),
    "short list items": "- `a`\n" * 20_000,
    "one paragraph of marks": "**a** `b` [c](d) " * 6000,
    "a wide table": "|a|b|c|d|e|\n|-|-|-|-|-|\n" + "|`1`|**2**|three|four|five|\n" * 130,
    "Japanese": "注文を**確認**しました。`状態`は遅延です。\n\n" * 4000,
}
ROWS = []


def time_launch(code):
    """Seconds, and seconds of CPU, from the start of a process until its window answers a click."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": os.path.join(os.environ["TMPDIR"], "pyc")}
    # The collector is off, as `open_window` has it before Qt is imported.
    command = [sys.executable, "-c", f"import gc; gc.disable(){CLICK_WHEN_SHOWN}{code}"]
    began = time.monotonic()
    printed = subprocess.run(command, env=environment, check=True, capture_output=True).stdout
    answered, cpu = map(float, printed.split())
    return answered - began, cpu


def time_launches(title):
    """They take turns, so that a busy moment costs each the same. The first round fills caches."""
    rounds = [
        (time_launch(EMPTY_WINDOW), time_launch(MIHARI_WINDOW))
        for _ in range(2 if is_quick() else 22)
    ][1:]
    rows = []
    for clock, name in enumerate(("time", "CPU time")):
        empty, own = (statistics.median(each[n][clock] for each in rounds) for n in range(2))
        rows.append((name, ms(empty), ms(own), f"{own / empty:.2f}×"))
    table(title, ["until a click is answered", "an empty Qt window", "Mihari", "ratio"], rows)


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
    for _ in range(20):  # Qt paints, and goes on laying text out, in later turns.
        await asyncio.sleep(0.001)
        longest, turn = max(longest, time.thread_time() - turn), time.thread_time()
    ROWS.append((name, ms(took), ms(longest)))


def fill_store():
    for n in range(5000):
        folder = store(f"s{n}", *done())
        summary.save(folder, journal.load(folder))
    steps = ((*reply(f"Step **{n}**."), *call(f"tool{n % 5}", {"n": n})) for n in range(16_667))
    long = store("long", *(record for step in steps for record in step), *done())
    big = store("big", *call("dump", {}, "x" * 5_000_000), *done())
    rows = [{"id": n, "tags": ["a", "b"], "note": "x" * 60} for n in range(50_000)]
    nested = store("nested", *call("save", {"rows": rows}), *done())
    answers = [store(f"answer{n}", *done(text)) for n, text in enumerate(ANSWERS.values())]
    talk, history, calls = Conversation(), [], []
    for n in range(1000):
        history += [{"role": "user", "content": f"{n} {'words ' * 400}"}] * 2
        calls += talk.call({"system": f"Part {n // 100}", "messages": history})
    huge = {"messages": [{"role": "tool", "content": "A line of a log.\n" * 300_000}]}
    requests = store("calls", *calls, *done()), store("huge", *Conversation().call(huge), *done())
    for folder in (long, big, nested, *requests, *answers, store("newest", *done())):
        summary.save(folder, journal.load(folder))


async def run():
    window = MainWindow(Store())
    window.resize(1240, 780)
    window.show()
    window.questions.close()
    page, known = window.page, window.watcher.summaries

    async def measure_opening(name, id):
        await measure(f"Open {name}", lambda: window.show_session(id), lambda: page.feed.is_ready)

    gc.freeze()
    background.collect_garbage_on_this_thread()
    await asyncio.sleep(0)
    await measure("List 5,000 sessions", lambda: None, lambda: window.watcher.is_loaded)
    await measure_opening("100,000 records", "long")
    await measure("Jump to their middle", lambda: page.jump(16_000), lambda: True)
    page.find_bar.open()
    await measure(
        "Find in them", lambda: page.find_bar.text.setText("Found it"), page.timeline.rows.rowCount
    )
    await measure_opening("a 5 MB result", "big")
    await measure_opening("5 MB of nested arguments", "nested")
    for n, name in enumerate(ANSWERS):
        await measure_opening(f"a long answer: {name}", f"answer{n}")

    inspector = page.side.inspector
    for name, id, number in (("1,000 model calls", "calls", 1000), ("a 5 MB request", "huge", 1)):
        await measure_opening(name, id)
        page.jump(len(page.session.rows) - 3)
        await measure(
            "Inspect it",
            page.side.inspect,
            lambda n=number: inspector.call and inspector.call.number == n,
        )
        QApplication.clipboard().clear()
        await measure(
            "Copy it as JSON",
            inspector.copy_json,
            lambda: (
                QApplication.clipboard().mimeData()
                and QApplication.clipboard().mimeData().hasText()
            ),
        )
        page.side.inspect(False)

    streams = subprocess.Popen([sys.executable, "-c", STREAMS], cwd=Path(__file__).parents[2])
    await measure("20 streams begin", lambda: None, lambda: "stream19" in known)
    await measure(
        "20 streams go on",
        lambda: window.show_session("stream0"),
        lambda: streams.poll() is not None,
    )
    assert streams.returncode == 0
    await asyncio.sleep(2)
    before = time.process_time()
    await asyncio.sleep(3)
    ROWS.append(("CPU in 3 idle seconds", ms(time.process_time() - before), ""))
    table("Scale", ["", "time", "longest stall"], ROWS)
    window.close_now()


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with scratch():
        time_launches("Launch, with no sessions")
        fill_store()
        time_launches("Launch, with 5,000 sessions")
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        theme.apply(app)
        qasync.run(run())


if __name__ == "__main__":
    main()
