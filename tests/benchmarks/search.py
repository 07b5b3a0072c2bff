"""Search across 5,000 sessions of ten calls each."""

import asyncio
import gc
import os

import qasync
from PySide6.QtWidgets import QApplication

from mihari.session import journal, summary
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.shell.main_window import MainWindow
from mihari.ui.widgets import theme
from tests.benchmarks.rig import is_quick, median_seconds, ms, scratch, table
from tests.benchmarks.window import ROWS, measure
from tests.support.journals import call, done, reply, store


def fill_store(count):
    for n in range(count):
        steps = (
            (*reply("Looking it up."), *call("lookup", {"id": f"{n}-{i}"}, "result " * 100))
            for i in range(10)
        )
        records = [record for step in steps for record in step]
        folder = store(f"s{n}", *records, *done(), prompt=f"注文 {n} を探して")
        summary.save(folder, journal.load(folder))


async def run(count):
    window = MainWindow(Store())
    window.show()
    search = window.sidebar.search
    gc.freeze()
    background.collect_garbage_on_this_thread()
    await measure(f"List {count:,} sessions", lambda: None, lambda: window.page.feed.is_ready)
    await asyncio.sleep(1)
    for name, text in (("First search", f"{count - 1}-7"), ("Next search, all match", "注文")):
        await measure(
            name, lambda text=text: search.text.setText(text), lambda: not search.finder.is_busy
        )
    await measure("Clear the search", search.clear, lambda: True)
    window.close_now()


def main():
    count = 200 if is_quick() else 5000
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with scratch() as mihari:
        fill_store(count)
        took = median_seconds(lambda: mihari("list", f"{count - 1}-7", "--json").json[0], 3)
        ROWS.append(("`mihari list WORD`", ms(took), ""))
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        theme.apply(app)
        qasync.run(run(count))
    table(f"Search in {count:,} sessions", ["", "time", "longest stall"], ROWS)


if __name__ == "__main__":
    main()
