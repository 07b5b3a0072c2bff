"""Opens the window. What is slow to import waits until the window has been painted.

Clicks and keys stay in the system's queue meanwhile, and arrive once the controls are connected.
"""

import contextlib
import gc
import os
import signal
import sys
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from mihari import settings
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.shell import language
from mihari.ui.shell.frame import Frame
from mihari.ui.shell.instance import SingleInstance
from mihari.ui.widgets import theme
from mihari.words import MihariError

_FIRST_PAINT_SECONDS = 0.3


def main(sessions: Path | None = None) -> int:
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Mihari")
    app.setDesktopFileName("mihari")
    app.setQuitOnLastWindowClosed(False)
    try:
        instance = SingleInstance()
    except OSError as error:
        file, cause = str(error.filename), error.strerror or ""
        raise MihariError("{file}: {cause}", file=file, cause=cause) from None
    if not instance.claim(sessions):
        return 0
    complaint = None
    try:
        chosen = settings.load()
    except MihariError as error:
        chosen, complaint = settings.Settings(), error
    language.apply(app, chosen.language)
    theme.apply(app, chosen.theme)
    frame = Frame()
    if not sessions and _is_empty(Store()):
        frame.pages.setCurrentWidget(frame.welcome)
        frame.sidebar.empty.show()
    _paint(app, frame)
    if frame.isVisible():
        _serve(app, frame, instance, sessions, complaint)
    instance.release()
    return 0


def _is_empty(store: Store) -> bool:
    """At a glance: there may be thousands to list."""
    with contextlib.suppress(OSError), os.scandir(store.root) as entries:
        return all(entry.name.startswith(".") for entry in entries)
    return True


def _paint(app: QApplication, frame: Frame) -> None:
    frame.show()
    deadline = time.monotonic() + _FIRST_PAINT_SECONDS
    while not frame.is_painted and time.monotonic() < deadline:
        app.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        if not frame.is_painted:
            time.sleep(0.001)


def _serve(
    app: QApplication,
    frame: Frame,
    instance: SingleInstance,
    sessions: Path | None,
    complaint: MihariError | None,
) -> None:
    import asyncio

    import qasync

    from mihari.history.strands_sessions import open_folder
    from mihari.ui.shell.main_window import Workbench
    from mihari.ui.shell.welcome import app_icon
    from mihari.ui.widgets.messages import show_error

    def answer_call(folder: str) -> None:
        frame.bring_to_front()
        if folder:
            bench.open_folder(folder)

    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        app.setWindowIcon(app_icon())
        bench = Workbench(frame, open_folder(sessions) if sessions else Store())
        bench.closed.connect(lambda: loop.call_soon(loop.stop))
        instance.launched_again.connect(answer_call)
        instance.listen()
        for each in (signal.SIGINT, signal.SIGTERM):
            with contextlib.suppress(NotImplementedError):  # Windows
                loop.add_signal_handler(each, bench.close)
        if complaint:
            show_error(frame, complaint)
        gc.freeze()  # Or each full collection would walk all of Qt's classes.
        background.collect_garbage_on_this_thread()
        loop.run_forever()
