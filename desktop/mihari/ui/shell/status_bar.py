"""The status bar: how many sessions run and wait, and today's spending."""

import time

from PySide6.QtCore import QDateTime, QTimer, Signal
from PySide6.QtWidgets import QStatusBar

from mihari.history.strands_sessions import place_of
from mihari.render import display
from mihari.session.spending import day_of
from mihari.session.store import Store
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.text import ElidedLabel, Label
from mihari.words import tr

_AT_MOST_EVERY_MS = 200


class StatusBar(QStatusBar):
    counted = Signal(int, int)
    """How many sessions work, and how many wait for a person."""

    def __init__(self, watcher: SessionWatcher) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(12, 0, 14, 0)
        self._watcher = watcher
        self.activity = ElidedLabel(tone="muted")
        self.spending = Label(tone="muted")
        self.addWidget(self.activity, 1)
        self.addPermanentWidget(self.spending)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._count)
        watcher.changed.connect(self.count_soon)
        watcher.loaded.connect(self.count_soon)

    def count_soon(self) -> None:
        if not 0 <= self._timer.remainingTime() <= _AT_MOST_EVERY_MS:
            self._timer.start(_AT_MOST_EVERY_MS)

    def _count(self) -> None:
        sessions, root = self._watcher.summaries.values(), place_of(self._watcher.store)
        waiting = sum(1 for each in sessions if each.questions)
        working = sum(1 for each in sessions if each.live and not each.questions)
        parts = (
            tr("Sessions in {folder}", folder=str(root)) if root != Store().root else "",
            tr("{count} running", count=working) if working else tr("Nothing is running"),
            tr("{count} waiting for you", count=waiting) if waiting else "",
        )
        self.activity.set_text(" · ".join(filter(None, parts)))
        self.spending.setText(self._spent_today())
        self.counted.emit(working, waiting)
        now = QDateTime.currentDateTime()
        self._timer.start(now.msecsTo(now.date().addDays(1).startOfDay()))

    def _spent_today(self) -> str:
        today, midnight = day_of(time.time()), QDateTime.currentDateTime().date().startOfDay()
        since = midnight.toSecsSinceEpoch()
        sessions = [each for each in self._watcher.summaries.values() if each.updated >= since]
        known = sum(each.cost_by_day.get(today, 0.0) for each in sessions)
        spent = display.roughly(display.money(known), any(each.estimated for each in sessions))
        if not any(each.cost is None and each.tokens for each in sessions):
            return tr("Spent today: {cost}", cost=spent)
        if known:
            return tr("Spent today: {cost}, and more at unknown prices", cost=spent)
        return tr("Spent today: {cost}", cost=display.money(None))
