"""The dialogs and a batch's page, through the real widgets, at a usual size and at ten times it."""

import asyncio
import gc
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

import pytest
import qasync
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QFrame
from shiboken6 import isValid

from mihari.agents import catalog, remembered
from mihari.agents.resolve import resolve
from mihari.batch import journal as batch_journal
from mihari.batch import records as b
from mihari.batch import store as batch_store
from mihari.session import journal, summary
from mihari.session import records as r
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.supervisor import control
from mihari.ui import background
from mihari.ui.dialogs.cards import CardList
from mihari.ui.shell.main_window import MainWindow
from mihari.ui.widgets import theme
from tests.benchmarks.rig import is_quick, ms, scratch, table
from tests.support.journals import approval, call, done, parked, reply, store
from tests.support.person import find_button, words_in
from tests.support.trash import own_trash

ROWS = defaultdict(list)
WINDOWS = []
on_top = QApplication.activeModalWidget


async def until(condition):
    """The longest stall: the CPU time between two turns of the loop, other threads' included."""
    turn, longest, spare_turns = time.process_time(), 0.0, 5
    async with asyncio.timeout(30):
        while spare_turns:  # What has just been shown has yet to be painted.
            spare_turns -= bool(condition())
            await asyncio.sleep(0.001)
            longest, turn = max(longest, time.process_time() - turn), time.process_time()
    return longest


async def measure(name, size, begin, finished=on_top):
    began = time.perf_counter()
    asyncio.get_running_loop().call_soon(begin)
    stall = await until(finished)
    ROWS[name] += [f"{size:,}", ms(time.perf_counter() - began), ms(stall)]


async def open_window():
    for folder in map(Store().root.joinpath, Store().ids()):
        summary.save(folder, journal.load(folder))
    WINDOWS.append(window := MainWindow(Store()))
    window.show()
    await until(lambda: window.pages.currentIndex())
    return window


async def ask(name, size, **args):
    """From the question's record to its dialog, with the session's page behind it."""
    await open_window()
    parked("asker", approval(**args))
    await measure(name, size, int)


async def command(size):
    await ask("Approval: commands in a line", size, command=" && ".join(['echo "$HOME"'] * size))


async def long_argument(size):
    text = "注文 1042, shipped.\r\n" * (size // 19)
    await ask("Approval: characters in an argument", size, data=text)


async def new_file(size):
    path, text = os.environ["TMPDIR"] + "/new.csv", "1,2,3\n" * (size // 6)
    await ask("Approval: characters in a new file", size, tool="write", path=path, content=text)


async def many_arguments(size):
    rows = [{"id": n, "name": f"Order {n}"} for n in range(size)]
    await ask("Approval: objects in an argument", size, rows=rows)


async def diff(size):
    file, lines = Path(os.environ["TMPDIR"], "a.py"), [f"value_{n} = {n}\n" for n in range(size)]
    file.write_text("".join(lines))
    lines[::20] = ["changed = True\n"] * len(lines[::20])
    name = "Approval: lines of a diff's file"
    await ask(name, size, tool="write", path=str(file), content="".join(lines))


async def paths(size):
    await ask("Approval: paths", size, paths=[f"/work/build/{n}.tmp" for n in range(size)])


async def together(size):
    calls = [approval(f"q{n}", "shell", command=f"make {n}", timeout=5) for n in range(size)]
    await open_window()
    parked("asker", *calls)
    await until(on_top)
    name, show = "Approval: calls together", click(f"See {size} calls together")
    await measure(name, size, show, lambda: shows("Allow these"))


async def edit(size):
    await open_window()
    parked("asker", approval(data="word " * (size // 5)))
    await until(lambda: on_top() and find_button(on_top(), "Edit").isEnabled())
    await measure("Approval: characters to edit", size, click("Edit"))


async def queue(size):
    for n in range(size):
        parked(f"s{n}", approval(order=n), at=n + 1, batch=r.BatchRef("unasked", n))
    window = await open_window()
    await measure("Queue: questions", size, window.questions.show_queue)
    parked("late", approval(), batch=r.BatchRef("unasked", 0))
    await measure("Queue: one more joins", size, int, lambda: "late" in window.watcher.summaries)


async def rules(size):
    tools = tuple(r.ToolInfo(f"tool_{n}", "Does one thing well.") for n in range(size))
    spec = journal.load(store("s", r.Loaded("strands", tools), *done())).agent.spec
    remembered.change(spec, add={"allow": [f"shell(command=make {n}*)" for n in range(size)]})
    window = await open_window()
    await measure("Rules: rules", size, window.edit_rules, is_full)
    first = on_top().body.findChild(CardList).findChild(QFrame)
    await measure("Rules: one is revoked", size, click("Revoke"), lambda: not isValid(first))
    page = on_top()
    name = "Rules: tools on the sheet"
    await measure(name, size, click("All tools…"), lambda: on_top() is not page and is_full())


async def new_session(size):
    catalog.saved_folder().mkdir(parents=True)
    for n in range(size):
        (catalog.saved_folder() / f"agent{n}.toml").write_text('source = "a.py:agent"')
    await measure("New session: saved agents", size, (await open_window()).new_session)


async def new_batch(size):
    file = Path(os.environ["TMPDIR"], "tasks.csv")
    file.write_text("id,prompt\n" + "".join(f"{n},Look up order {n}\n" for n in range(size)))
    (await open_window()).new_batch()
    await until(on_top)
    name, edit = "New batch: tasks in the file", on_top().tasks.file.edit
    await measure(name, size, lambda: edit.setText(str(file)), lambda: shows("Tasks: "))


async def batch_page(size):
    folder, begun = batch_store.new_folder(Store()), range(1, size // 5)
    ends = [parked(f"s{n}", approval(), batch=r.BatchRef(folder.name, n)) for n in begun]
    plan = b.Planned(b.FORMAT, journal.load(ends[0]).header, "tasks.txt", "", size)
    prompts = [f"Look up order {n}" for n in range(size)]
    batch_journal.create(folder, plan, prompts, [b.Assigned(n, f"s{n}", True) for n in begun])
    window = await open_window()
    window.show_session(None)
    await measure("Batch: tasks", size, lambda: window.show_session(folder.name), lambda: True)
    page = window.batches.page
    control.stop(ends[0])
    await measure("Batch: one changes", size, int, lambda: page.report.counts["stopped"])
    page.export.click()
    await save("Batch: export", size, "out.csv")


async def history(size):
    steps = ((*reply(f"Step {n}."), *call(f"tool{n % 5}", {"n": n})) for n in range(size))
    header, *rest = journal.Reader(store("s", *(x for step in steps for x in step), *done())).read()
    agent = resolve("demo:counter").agent
    own = r.Header(r.FORMAT, "long", agent, header.options, origin=header.origin)
    write_journal(Store().root / "long", [own, *rest])
    window = await open_window()
    window.show_session("long")
    await until(lambda: window.page.feed.is_ready)
    window.history.export.trigger()
    await save("Report: iterations", size, "out.md")
    window.page.jump(2 * size - 2)
    await measure("Branch: iterations, to its dialog", size, window.history.branch.trigger)
    on_top().message.setPlainText("Try another way.")
    window.questions.close()
    await measure("Branch: until it runs", size, click("Branch"), lambda: not on_top())
    await window.sessions.stop_all()


async def clear_out(size):
    for n in range(size):
        parked(f"s{n}", at=n + 1)
    window = await open_window()
    known, name = window.watcher.summaries, "Clear out: until they are gone"
    await measure("Clear out: sessions, to its dialog", size, window.history.clear_out.trigger)
    if sys.platform == "linux":  # Elsewhere they would land in the real trash.
        with pytest.MonkeyPatch.context() as patch:
            own_trash(Path(os.environ["TMPDIR"]), patch)
            await measure(name, size, click("Move to Trash"), lambda: not known)


async def save(name, size, file_name):
    await until(lambda: isinstance(on_top(), QFileDialog))
    chooser, file = on_top(), Path(os.environ["TMPDIR"], file_name)
    await measure(name, size, lambda: chooser.fileSelected.emit(str(file)), file.exists)
    chooser.reject()


def click(text):
    return find_button(on_top(), text).click


def is_full():
    return on_top() and on_top().body.verticalScrollBar().maximum()


def shows(text):
    return on_top() and text in words_in(on_top())


USUAL = {
    command: 50,
    long_argument: 500_000,
    new_file: 500_000,
    many_arguments: 1000,
    diff: 1000,
    paths: 1000,
    together: 2,
    edit: 19_000,
    queue: 100,
    rules: 60,
    new_session: 20,
    new_batch: 2000,
    batch_page: 1000,
    history: 300,
    clear_out: 200,
}


async def run(scales):
    background.collect_garbage_on_this_thread()
    for count, scale in enumerate(scales):
        if count == 1:
            ROWS.clear()  # The first round was to load the modules.
        for scene, usual in USUAL.items():
            with scratch():
                gc.freeze()
                await scene(max(2, round(usual * scale)))
                window = WINDOWS.pop()
                for dialog in reversed(window.findChildren(QDialog)):
                    dialog.reject()
                window.close_now()
                await until(lambda: not on_top())
                window.deleteLater()
                await asyncio.sleep(0.05)
    heads = ["", *["size", "time", "longest stall"] * (len(scales) - 1)]
    table("Dialogs", heads, [(name, *cells) for name, cells in ROWS.items()])


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication()
    app.setQuitOnLastWindowClosed(False)
    theme.apply(app)
    qasync.run(run((0.3, 0.3) if is_quick() else (0.3, 1, 10)))


if __name__ == "__main__":
    main()
