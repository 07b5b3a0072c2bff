"""Calls a person back to the window: by a system notification, and by the tray's badge."""

import contextlib
import html
import importlib
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication

from mihari import places, settings
from mihari.render import display
from mihari.session.summary import Summary
from mihari.ui import background
from mihari.ui.batch.watcher import BatchWatcher
from mihari.ui.shell.frame import Frame
from mihari.ui.shell.news import News, Reporter
from mihari.ui.shell.tray import Tray
from mihari.ui.shell.welcome import app_icon
from mihari.words import MihariError

if TYPE_CHECKING:
    from desktop_notifier import DesktopNotifier

_LONGEST_READ = 10_000


class Caller(QObject):
    wanted = Signal(str)
    """The person clicked through to this session or batch."""

    def __init__(self, frame: Frame, batches: BatchWatcher) -> None:
        super().__init__(frame)
        self._frame, self._batches, self._sessions = frame, batches, batches.sessions
        self._reporter: Reporter | None = None
        self._notifier: DesktopNotifier | None = None
        self._waiting: dict[str, None] = {}
        self._unseen: dict[str, None] = {}
        self.tray = Tray(app_icon(), self)
        self.tray.activated.connect(lambda: self._lead_to([*self._unseen, *self._waiting]))
        batches.loaded.connect(self._begin)
        batches.changed.connect(self._hear)
        self._sessions.changed.connect(self._hear)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._note_return)

    def _begin(self) -> None:
        """What was so when the folder was opened is no news."""
        rows = self._batches.listed()
        self._reporter = Reporter(rows)
        self._waiting = {row.id: None for row in rows if row.questions}
        self._unseen.clear()
        self._show_badge()

    def _row(self, id: str) -> Summary | None:
        session = self._sessions.summaries.get(id)
        return session if session and not session.batch else self._batches.entries.get(id)

    def _hear(self, ids: list[str]) -> None:
        if not self._sessions.is_loaded:
            self._reporter = None
        if self._reporter is None:
            return
        for id in ids:
            row = self._row(id)
            self._waiting.pop(id, None)
            if row and row.questions:
                self._waiting[id] = None
            if row is None or row.status in ("running", "stopped"):
                self._unseen.pop(id, None)
            if row and (news := self._reporter.news_of(row)) and not is_in_front():
                self._unseen[id] = None
                background.spawn(self._frame, self._notify(news))
        self._show_badge()

    def _note_return(self) -> None:
        if is_in_front():
            self._unseen.clear()
            self._show_badge()

    def _show_badge(self) -> None:
        self.tray.set_badge(len(self._unseen | self._waiting))

    def _lead_to(self, ids: list[str]) -> None:
        self._frame.come_forward()
        if ids and self._row(ids[0]):
            self.wanted.emit(ids[0])

    async def _notify(self, news: News) -> None:
        with contextlib.suppress(MihariError):  # The window has said what is wrong with the file.
            if not settings.load().notifications:
                return
        library = await background.call(importlib.import_module, "desktop_notifier")
        if self._notifier is None:
            # A desktop with no notification service is no error.
            logging.getLogger("desktop_notifier").setLevel(logging.ERROR)
            icon = library.Icon(path=places.resource("icons", "mihari.svg"))
            try:
                self._notifier = library.DesktopNotifier("Mihari", icon)
            except OSError:  # How Windows says that it has none.
                return
        title, body = await background.call(_masked, news, self._sessions.folder(news.id))
        # Linux's notification services read it as markup.
        body = html.escape(body, quote=False) if sys.platform == "linux" else body
        await self._notifier.send(title, body, on_clicked=lambda: self._lead_to([news.id]))


def _masked(news: News, folder: Path) -> tuple[str, str]:
    from mihari.exports.maskers import masker_at

    masker = masker_at(folder)
    return masker.text(news.title), display.one_line(masker.text(news.body[:_LONGEST_READ]))


def is_in_front() -> bool:
    return QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive
