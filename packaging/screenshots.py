"""Makes the pictures in docs/images/ by running the demos in the real window."""

import asyncio
import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import qasync
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from mihari.agents import catalog
from mihari.session import journal
from mihari.session.store import Store
from mihari.supervisor import control, prepare
from mihari.ui.shell import language
from mihari.ui.shell.main_window import MainWindow
from mihari.ui.widgets import theme

IMAGES = Path(__file__).parent.parent / "docs" / "images"


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def shoot(name: str, window: QWidget, dialog: QWidget | None = None) -> None:
    await asyncio.sleep(0.8)
    picture = window.grab()
    if dialog:
        with QPainter(picture) as painter:
            painter.fillRect(window.rect(), QColor(0, 0, 0, 90))
            spare = window.size() - dialog.size()
            painter.drawPixmap(QPoint(spare.width() // 2, spare.height() // 2), dialog.grab())
    picture.save(str(IMAGES / f"{name}.png"))


@contextlib.asynccontextmanager
async def open_window() -> AsyncIterator[MainWindow]:
    window = MainWindow(Store())
    window.resize(1240, 800)
    window.show()
    try:
        yield window
    finally:
        await window.sessions.stop_all()
        window.close_now()


async def stage_clean_up() -> None:
    """Park the demo at its question, with its scratch folder renamed to a short, stable one."""
    demo = next(each for each in catalog.demos() if each.spec == "demo:cleanup")
    request = prepare.new_session(Store(), demo.spec, demo.prompt, park=True)
    control.start(request)
    [folder] = map(Store().root.joinpath, Store().ids())
    await until(lambda: (session := journal.load(folder)).questions and not session.live)
    [question] = journal.load(folder).questions
    scratch, file = Path(question.args["paths"][0]).parent, journal.journal_of(folder)
    file.write_bytes(file.read_bytes().replace(os.fsencode(scratch), b"/srv/scratch"))
    shutil.rmtree(scratch)


async def tour() -> None:
    async with open_window() as window:
        await shoot("welcome", window)
    await stage_clean_up()
    async with open_window() as window:
        await until(lambda: window.questions.dialog)
        assert window.questions.dialog
        await shoot("question", window, window.questions.dialog)
        window.questions.dialog.reject()
        await window.sessions.start_demo("demo:counter")
        await until(lambda: window.questions.dialog)
        window.questions.dialog.reject()
        for demo, name in (("demo:pingpong", "window-dark"), ("demo:lookup", "window")):
            theme.choose("dark" if name.endswith("dark") else "light")
            await window.sessions.start_demo(demo)
            await until(lambda: window.page.session.status == "halted")
            await shoot(name, window)
        window.page.timeline.pick(window.page.feed.overview.positions[-2])
        window.page.side.inspect()
        await shoot("inspector", window)


async def tour_in_japanese() -> None:
    async with open_window() as window:
        await window.sessions.start_demo("demo:lookup")
        await until(lambda: window.page.session.status == "halted")
        await shoot("window-ja", window)


def main() -> None:
    """With the argument `ja`, the Japanese picture."""
    is_japanese = sys.argv[1:] == ["ja"]
    with tempfile.TemporaryDirectory() as home:
        screen = Path(home, "screen.json")
        screen.write_text(json.dumps({"screens": [{"width": 2800, "height": 1800}]}))
        platform = f"offscreen:configfile={screen}"
        os.environ.update(MIHARI_HOME=home, QT_QPA_PLATFORM=platform, QT_SCALE_FACTOR="2")
        IMAGES.mkdir(exist_ok=True)
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        language.apply(app, "ja" if is_japanese else "en")
        theme.apply(app, "light")
        qasync.run(tour_in_japanese() if is_japanese else tour())


if __name__ == "__main__":
    main()
