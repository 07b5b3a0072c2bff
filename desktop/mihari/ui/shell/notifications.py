"""System notifications and the tray icon, for a person who is looking elsewhere."""

import contextlib
import html
import importlib
import logging
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QGuiApplication, QIcon, QPainter
from PySide6.QtWidgets import QSystemTrayIcon, QWidget

from mihari import places, settings
from mihari.render import display
from mihari.session.summary import Summary
from mihari.ui import background
from mihari.ui.batch.watcher import BatchEntry, BatchWatcher
from mihari.ui.widgets import theme
from mihari.ui.widgets.icons import app_icon
from mihari.words import MihariError, tr

if TYPE_CHECKING:
    from desktop_notifier import DesktopNotifier

_NOTIFIED_STATUSES = ("waiting", "halted", "failed", "done")
_LONGEST_READ = 10_000
_TRAY_PIXELS = 64


@dataclass(frozen=True)
class Notification:
    id: str
    title: str
    body: str
    """Not shortened, since a key that was cut in half would not be masked."""


class ChangeTracker:
    """Remembers each row's last status, so that a change is notified once."""

    def __init__(self, known: Iterable[Summary]) -> None:
        self._before = {each.id: _state_of(each) for each in known}

    def notification_for(self, row: Summary) -> Notification | None:
        status, asks = self._before.get(row.id, ("running", False))
        self._before[row.id] = _state_of(row)
        name = display.one_line(row.title or row.name, 60)
        has_new_status = row.status != status and row.status in _NOTIFIED_STATUSES
        if has_new_status and row.status != "waiting":
            word = display.status_word(row.status, row.reason)
            return Notification(row.id, tr("{name}: {status}", name=name, status=word), _body(row))
        # A batch keeps its status while some of its tasks wait.
        if has_new_status or (row.questions and not asks):
            return Notification(row.id, tr("{name} needs you", name=name), _body(row))
        return None


def _state_of(row: Summary) -> tuple[str, bool]:
    return row.status, bool(row.questions)


def _body(row: Summary) -> str:
    if isinstance(row, BatchEntry):
        return row.prompt
    if row.questions:
        return str(row.questions[0].text)
    cause = row.problem.cause if row.problem else None
    return str(cause or row.why or row.answer or "")


class Notifier(QObject):
    """Sends a system notification for each change, and keeps the tray icon's badge up to date."""

    clicked = Signal(str)
    """A notification or the tray icon, for the session or batch with this id; "" if none."""

    def __init__(self, window: QWidget, batches: BatchWatcher) -> None:
        super().__init__(window)
        self._window, self._batches, self._sessions = window, batches, batches.sessions
        self._tracker: ChangeTracker | None = None
        self._desktop: DesktopNotifier | None = None
        self._waiting: dict[str, None] = {}
        self._unseen: dict[str, None] = {}
        self.tray = Tray(app_icon(), self)
        self.tray.activated.connect(lambda: self._on_clicked([*self._unseen, *self._waiting]))
        batches.loaded.connect(self._on_loaded)
        batches.changed.connect(self._on_changed)
        self._sessions.changed.connect(self._on_changed)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._on_app_state_changed)

    def _on_loaded(self) -> None:
        """Start tracking. What was so when the folder was opened is not notified."""
        rows = self._batches.listed()
        self._tracker = ChangeTracker(rows)
        self._waiting = {row.id: None for row in rows if row.questions}
        self._unseen.clear()
        self._show_badge()

    def _row(self, id: str) -> Summary | None:
        session = self._sessions.summaries.get(id)
        return session if session and not session.batch else self._batches.entries.get(id)

    def _on_changed(self, ids: list[str]) -> None:
        if not self._sessions.is_loaded:
            self._tracker = None
        if self._tracker is None:
            return
        for id in ids:
            row = self._row(id)
            self._waiting.pop(id, None)
            if row and row.questions:
                self._waiting[id] = None
            if row is None or row.status in ("running", "stopped"):
                self._unseen.pop(id, None)
            if row and (notification := self._tracker.notification_for(row)) and not is_in_front():
                self._unseen[id] = None
                background.spawn(self._window, self._notify(notification))
        self._show_badge()

    def _on_app_state_changed(self) -> None:
        if is_in_front():
            self._unseen.clear()
            self._show_badge()

    def _show_badge(self) -> None:
        self.tray.set_badge(len(self._unseen | self._waiting))

    def _on_clicked(self, ids: list[str]) -> None:
        self.clicked.emit(ids[0] if ids and self._row(ids[0]) else "")

    async def _notify(self, notification: Notification) -> None:
        with contextlib.suppress(MihariError):  # The window has said what is wrong with the file.
            if not settings.load().notifications:
                return
        library = await background.call(importlib.import_module, "desktop_notifier")
        if self._desktop is None:
            # A desktop with no notification service is no error.
            logging.getLogger("desktop_notifier").setLevel(logging.ERROR)
            icon = library.Icon(path=places.resource("icons", "mihari.svg"))
            try:
                self._desktop = library.DesktopNotifier("Mihari", icon)
            except OSError:  # How Windows says that it has none.
                return
        title, body = await background.call(
            _masked, notification, self._sessions.folder(notification.id)
        )
        # Linux's notification services read it as markup.
        body = html.escape(body, quote=False) if sys.platform == "linux" else body
        await self._desktop.send(
            title, body, on_clicked=lambda: self._on_clicked([notification.id])
        )


def _masked(notification: Notification, folder: Path) -> tuple[str, str]:
    from mihari.exports.maskers import masker_at

    masker = masker_at(folder)
    return masker.text(notification.title), display.one_line(
        masker.text(notification.body[:_LONGEST_READ])
    )


def is_in_front() -> bool:
    return QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive


class Tray(QSystemTrayIcon):
    """The tray icon, with a badge. It stays hidden where the desktop has no tray."""

    def __init__(self, plain: QIcon, parent: QObject) -> None:
        super().__init__(plain, parent)
        self._plain = plain
        self.badge = 0
        self.setToolTip("Mihari")
        if self.isSystemTrayAvailable():
            self.show()

    def set_badge(self, count: int) -> None:
        if count != self.badge:
            self.badge = count
            self.setIcon(self._badged(count) if count else self._plain)
            self.setToolTip(tr("Mihari: {count} to look at", count=count) if count else "Mihari")

    def _badged(self, count: int) -> QIcon:
        pixmap = self._plain.pixmap(_TRAY_PIXELS, _TRAY_PIXELS)
        spot = QRect(_TRAY_PIXELS - 40, _TRAY_PIXELS - 40, 40, 40)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colors().named("danger"))
            painter.drawEllipse(spot)
            font = painter.font()
            font.setPixelSize(26)
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(theme.colors().named("surface"))
            painter.drawText(spot, Qt.AlignmentFlag.AlignCenter, str(count) if count < 10 else "9+")
        return QIcon(pixmap)
