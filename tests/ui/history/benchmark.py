"""How search bears scale. Run: python -m tests.ui.history.benchmark"""

import asyncio
import gc
import os
import subprocess
import sys
import tempfile
import time

import qasync
from PySide6.QtWidgets import QApplication

from mihari.session import journal, summary
from mihari.session.store import Store
from mihari.ui import theme
from mihari.ui.frame import Frame
from mihari.ui.workbench import Workbench
from tests.ui.window.benchmark import measure
from tests.ui.window.journals import call, done, reply, store


def fill_store():
    for n in range(5000):
        steps = (
            (*reply("Looking it up."), *call("lookup", {"id": f"{n}-{i}"}, "result " * 100))
            for i in range(10)
        )
        records = [record for step in steps for record in step]
        folder = store(f"s{n}", *records, *done(), prompt=f"注文 {n} を探して")
        summary.save(folder, journal.load(folder))


async def run():
    frame = Frame()
    frame.show()
    bench = Workbench(frame, Store())
    search = bench.sidebar.search
    gc.freeze()
    await measure("List 5,000 sessions", lambda: None, lambda: bench.page.feed.is_ready)
    await asyncio.sleep(1)
    for name, text in (("First search", "4321-7"), ("Next search, all match", "注文")):
        await measure(
            name, lambda text=text: search.text.setText(text), lambda: not search.finder.is_busy
        )
    await measure("Clear the search", search.clear, lambda: True)
    bench.close()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["MIHARI_HOME"] = home
        fill_store()
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "mihari", "list", "4321-7"], check=True)
        print(f"mihari list WORD: {(time.perf_counter() - began) * 1000:.0f} ms")
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        theme.apply(app)
        qasync.run(run())


if __name__ == "__main__":
    main()
