"""Starts the application: one instance, its language and theme, the window and the event loop."""

import asyncio
import contextlib
import gc
import signal
import sys
from pathlib import Path

import qasync
from PySide6.QtWidgets import QApplication

from mihari import settings
from mihari.history.strands_sessions import open_folder
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.shell import input_method, language
from mihari.ui.shell.instance import SingleInstance
from mihari.ui.shell.main_window import MainWindow
from mihari.ui.widgets import theme
from mihari.ui.widgets.icons import app_icon
from mihari.ui.widgets.messages import show_error
from mihari.words import MihariError


def main(sessions: Path | None = None) -> int:
    with input_method.fcitx_fallback():
        app = QApplication(sys.argv[:1])
    app.setApplicationName("Mihari")
    app.setDesktopFileName("mihari")
    app.setQuitOnLastWindowClosed(False)
    try:
        instance = SingleInstance()
    except OSError as error:
        file, cause = str(error.filename), error.strerror or ""
        raise MihariError("{file}: {cause}", file=file, cause=cause) from None
    if instance.claim(sessions):
        _run(app, instance, open_folder(sessions) if sessions else Store())
        instance.release()
    return 0


def _run(app: QApplication, instance: SingleInstance, store: Store) -> None:
    def on_launched_again(folder: str) -> None:
        window.bring_to_front()
        if folder:
            window.open_folder(folder)

    settings_error = None
    try:
        chosen = settings.load()
    except MihariError as error:
        chosen, settings_error = settings.Settings(), error
    language.apply(app, chosen.language)
    theme.apply(app, chosen.theme)
    app.setWindowIcon(app_icon())
    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        window = MainWindow(store)
        window.closed.connect(lambda: loop.call_soon(loop.stop))
        window.show()
        instance.launched_again.connect(on_launched_again)
        instance.listen()
        for each in (signal.SIGINT, signal.SIGTERM):
            with contextlib.suppress(NotImplementedError):  # Windows
                loop.add_signal_handler(each, window.close_now)
        if settings_error:
            show_error(window, settings_error)
        gc.freeze()  # Or each full collection would walk all of Qt's classes.
        background.collect_garbage_on_this_thread()
        loop.run_forever()
