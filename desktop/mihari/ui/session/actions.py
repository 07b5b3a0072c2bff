"""What can be done to the session or batch on show. The menu and the buttons share these."""

from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton

from mihari.history.strands_sessions import is_read_only
from mihari.session.state import Session
from mihari.ui.batch.controller import BatchCorner
from mihari.ui.session.controller import Intents
from mihari.ui.widgets.controls import action
from mihari.words import tr

Intent = Callable[[Session], Coroutine[Any, Any, object]]
_NOTICEABLE_GRACE = 0.25


class SessionActions(QObject):
    def __init__(self, intents: Intents, batches: BatchCorner) -> None:
        super().__init__(intents)
        self._intents, self._batches = intents, batches
        self.session: Session | None = None
        self.answer = self._action(tr("Answer…"), "Ctrl+Shift+A", intents.answer)
        self.pause = self._action(tr("Pause"), "Ctrl+P", intents.pause)
        self.resume = self._action(tr("Resume"), "Ctrl+Shift+P", intents.resume)
        self.stop = self._action(tr("Stop"), "Ctrl+.", intents.stop)
        self.kill = self._action(tr("Kill Now"), "", intents.kill)
        self.go_on = self._action(tr("Continue"), "Ctrl+G", intents.go_on)
        self.run_again = self._action(tr("Run Again"), "Ctrl+R", intents.run_again)
        self.limits = self._action(tr("Limits…"), "Ctrl+L", intents.change_limits)
        self.not_a_loop = self._action(tr("This Is Not a Loop"), "", intents.excuse_loop)
        intents.changed.connect(self._update)
        batches.changed.connect(self._update)
        self._update()

    def follow(self, session: Session | None) -> None:
        self.session = session if session and session.header and not is_read_only(session) else None
        self._update()

    def _update(self) -> None:
        session = self.session or Session("")
        status = session.status if self.session else None
        stopping = session.id in self._intents.stopping
        resting = bool(status) and not session.live and session.id not in self._intents.starting
        can_kill = stopping and session.options.grace > _NOTICEABLE_GRACE
        self.answer.setEnabled(status == "waiting")
        self.pause.setEnabled(status == "running" and not stopping)
        self.resume.setEnabled(session.paused and not stopping)
        self.stop.setEnabled((session.live or status == "waiting") and not can_kill)
        self.kill.setEnabled(can_kill)
        self.go_on.setEnabled(resting and status in ("halted", "stopped", "failed"))
        self.run_again.setEnabled(resting and status != "waiting")
        self.limits.setEnabled(bool(status))
        self.not_a_loop.setEnabled(bool(session.banner and session.banner.tool))
        for each, button in self._batch_buttons().items():
            each.setEnabled(button.isEnabled() and not button.isHidden())

    def _batch_buttons(self) -> dict[QAction, QPushButton]:
        """While a batch is on show, these entries stand for the buttons of its page."""
        if not (page := self._batches.shown_page):
            return {}
        return {self.answer: page.answer, self.resume: page.resume, self.stop: page.stop}

    def _action(self, text: str, keys: str, do: Intent) -> QAction:
        def act() -> None:
            if button := self._batch_buttons().get(made):
                button.click()
            elif self.session:
                self._intents.spawn(do(self.session))

        made = action(self, text, act, keys)
        return made
