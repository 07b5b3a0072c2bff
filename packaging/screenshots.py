"""Makes the pictures in docs/images/ by running the demos in the real window."""

import asyncio
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import qasync
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from mihari.session.store import Store
from mihari.ui import theme
from mihari.ui.frame import Frame
from mihari.ui.workbench import Workbench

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


async def tour() -> None:
    frame = Frame()
    frame.resize(1240, 800)
    frame.show()
    bench = Workbench(frame, Store())
    try:
        await shoot("welcome", frame)
        for demo in ("demo:cleanup", "demo:counter"):
            await bench.intents.start_demo(demo)
            await until(lambda: bench.desk.dialog)
            assert bench.desk.dialog
            if demo == "demo:cleanup":
                await shoot("question", frame, bench.desk.dialog)
            bench.desk.dialog.reject()
        for demo, name in (("demo:pingpong", "window-dark"), ("demo:lookup", "window")):
            theme.choose("dark" if name.endswith("dark") else "light")
            await bench.intents.start_demo(demo)
            await until(lambda: bench.page.session.status == "halted")
            await shoot(name, frame)
    finally:
        await bench.stop_all()
        bench.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        screen = Path(home, "screen.json")
        screen.write_text(json.dumps({"screens": [{"width": 2800, "height": 1800}]}))
        platform = f"offscreen:configfile={screen}"
        os.environ.update(MIHARI_HOME=home, QT_QPA_PLATFORM=platform, QT_SCALE_FACTOR="2")
        IMAGES.mkdir(exist_ok=True)
        app = QApplication()
        app.setQuitOnLastWindowClosed(False)
        theme.apply(app, "light")
        qasync.run(tour())


if __name__ == "__main__":
    main()
