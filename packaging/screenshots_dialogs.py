"""Draw the question dialogs for the manual, in light and dark.

    python packaging/screenshots_dialogs.py [FOLDER]

With no FOLDER, the pictures that docs/rules.md uses go to docs/images. With one, all go there.
"""

import asyncio
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import msgspec
import qasync
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from mihari.agents import remembered, review
from mihari.render.question import present
from mihari.session import records as r
from mihari.session.journal import load
from mihari.session.options import AgentRef, Options
from mihari.session.question import Approval, Input, Interrupt, LimitQuestion
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.ui.questions.argument_editor import ArgumentEditor
from mihari.ui.questions.dialog import QuestionDialog
from mihari.ui.questions.pending import PendingQuestions
from mihari.ui.questions.queue_dialog import QueueDialog
from mihari.ui.rules.confirm import ConfirmDialog
from mihari.ui.rules.dialog import RulesDialog
from mihari.ui.rules.tools_dialog import ToolsDialog
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets import theme
from mihari.words import say

IN_THE_MANUAL = {"command-light", "diff-dark", "tools-light", "rules-dark"}
FOLDER = "/srv/shop"
AGENT = AgentRef(f"{FOLDER}/release.toml", "Release helper", f"{FOLDER}/.venv/bin/python", FOLDER)
RULES = {
    "allow": ["read", "shell(command=git status*)", "write(path=docs/*)"],
    "ask": ["write(path=docs/legal/*)"],
    "deny": ["shell(command=git push*)"],
}
TOOLS = (
    r.ToolInfo("read", "Read a text file."),
    r.ToolInfo("write", "Create a file, or replace all of its content."),
    r.ToolInfo("shell", "Run a shell command and return its output and exit code."),
    r.ToolInfo("http_request", "Send an HTTP request, and return the status and the body."),
)


def approval(id, tool, args, **more):
    about = next((each.description for each in TOOLS if each.name == tool), "")
    text = say("Allow {tool}?", tool=tool)
    return Approval(id, text, tool=tool, args=args, folder=FOLDER, description=about, **more)


def questions(scratch):
    settings = scratch / "settings.py"
    settings.write_text('NAME = "shop"\nVERSION = "1.4.0"\nDEBUG = True\nWORKERS = 4\n')
    content = 'NAME = "shop"\nVERSION = "1.5.0"\nDEBUG = False\nWORKERS = 4\n'
    command = 'rm -rf dist && python -m build --outdir "dist/1.5" > build.log'
    paths = ["build/old.tmp", "../shared/cache.tmp", "report\u202etxt.hs"]
    request = {"method": "POST", "url": "https://api.example.com/releases", "json": {"tag": "1.5"}}
    return [
        approval(
            "command", "shell", {"command": command}, said="I'll rebuild from a clean folder."
        ),
        approval("diff", "write", {"path": str(settings), "content": content}, agent="editor"),
        approval("request", "http_request", request, repeat=2),
        approval("long", "write", {"path": "data.csv", "content": "1,2,3\n" * 2000}),
        Interrupt(
            "interrupt",
            say("Delete these 3 files?"),
            tool="delete_files",
            args={"paths": paths},
            folder=FOLDER,
            name="confirm-delete",
        ),
        Input(
            "input",
            say("Tag the release? (t/y/N/q)"),
            choices=("t", "y", "n", "q"),
            said="Built shop 1.5.0\n412 tests passed",
        ),
        Input("words", say("Which branch should I release from?"), free_text=True),
        LimitQuestion(
            "limit", say("The iteration limit of {count} is reached.", count=25), more=25
        ),
    ]


def shown(question):
    """The scratch file stands in for one in the made-up project."""
    whole = present(question, "")
    if question.id == "diff":
        whole.parts[0] = replace(whole.parts[0], title=f"Changes to {FOLDER}/settings.py")
    return whole


def dialogs(window, watcher):
    queue = PendingQuestions(watcher)
    waiting = queue.all()
    for each in waiting:
        offered = len(TOOLS) if each.question.id == "request" else 0
        dialog = QuestionDialog(window, [each], [shown(each.question)], offered)
        dialog.show_others(2, 2 if offered else 0)
        yield each.question.id, dialog
    yield "together", QuestionDialog(window, waiting[:3], [shown(w.question) for w in waiting[:3]])
    yield "edit", ArgumentEditor(window, waiting[0].question, waiting[0].question.args)
    yield "queue", QueueDialog(window, queue)
    yield "tools", ToolsDialog(window, watcher.store, load(watcher.folder(waiting[0].session.id)))
    yield "rules", RulesDialog(window, watcher)
    parts = review.rule_parts(Options().updated(RULES)) + review.launch_parts(AGENT)
    warning = "Whoever wrote its definition chose these."
    yield "definition", ConfirmDialog(window, "This agent comes with rules", AGENT, warning, parts)


async def draw(scratch, target, only):
    folder = Store().root / "7c41e09b2a"
    records = [r.Header(r.FORMAT, folder.name, AGENT, Options()), r.RunStarted(True)]
    records += [r.Loaded("strands", TOOLS), r.Prompted("t1", "Prepare release 1.5")]
    records += [r.ModelStarted("m1", "t1"), r.ModelEnded("m1")]
    asked = [r.Asked(msgspec.structs.replace(each, parkable=True)) for each in questions(scratch)]
    write_journal(folder, [*records, *asked, r.RunEnded("waiting")])
    remembered.change(AGENT.spec, add=RULES)
    window, watcher = QWidget(), SessionWatcher()
    window.resize(1200, 800)
    window.show()
    while not watcher.is_loaded:
        await asyncio.sleep(0.05)
    for look in ("light", "dark"):
        theme.apply(QApplication.instance(), look)
        for name, dialog in dialogs(window, watcher):
            if only and f"{name}-{look}" not in only:
                continue
            dialog.open()
            await asyncio.sleep(0.9)
            for each in dialog.findChildren(QPushButton) if name == "command" else ():
                if each.text() == "Always for this agent":
                    QTest.mouseClick(each, Qt.MouseButton.LeftButton)
                    await asyncio.sleep(0.2)
            dialog.grab().save(str(target / f"approval-{name}-{look}.png"))
            dialog.reject()


def main():
    chosen = Path(sys.argv[1]) if sys.argv[1:] else None
    target = chosen or Path(__file__).parents[1] / "docs" / "images"
    target.mkdir(parents=True, exist_ok=True)
    app = QApplication([])
    with tempfile.TemporaryDirectory(prefix="shop-") as scratch, qasync.QEventLoop(app) as loop:
        os.environ["MIHARI_HOME"] = os.path.join(scratch, "home")
        loop.run_until_complete(draw(Path(scratch), target, None if chosen else IN_THE_MANUAL))


if __name__ == "__main__":
    main()
