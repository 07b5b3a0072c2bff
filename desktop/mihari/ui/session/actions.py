"""The actions on the session or batch that is shown. The menu and the buttons share them."""

from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton

from mihari.history.strands_sessions import is_read_only
from mihari.session.state import Session
from mihari.ui.batch.controller import BatchController
from mihari.ui.session.controller import SessionController
from mihari.ui.widgets.controls import action
from mihari.words import tr

SessionCommand = Callable[[Session], Coroutine[Any, Any, object]]
_NOTICEABLE_GRACE = 0.25


class SessionActions(QObject):
    def __init__(self, sessions: SessionController, batches: BatchController) -> None:
        super().__init__(sessions)
        self._sessions, self._batches = sessions, batches
        self.session: Session | None = None
        self.answer = self._action(tr("Answer…"), "Ctrl+Shift+A", sessions.answer)
        self.pause = self._action(tr("Pause"), "Ctrl+P", sessions.pause)
        self.resume = self._action(tr("Resume"), "Ctrl+Shift+P", sessions.resume)
        self.stop = self._action(tr("Stop"), "Ctrl+.", sessions.stop)
        self.kill = self._action(tr("Kill Now"), "", sessions.kill)
        self.go_on = self._action(tr("Continue"), "Ctrl+G", sessions.go_on)
        self.run_again = self._action(tr("Run Again"), "Ctrl+R", sessions.run_again)
        self.limits = self._action(tr("Limits…"), "Ctrl+L", sessions.change_limits)
        self.not_a_loop = self._action(tr("This Is Not a Loop"), "", sessions.mark_not_a_loop)
        sessions.changed.connect(self._update)
        batches.changed.connect(self._update)
        self._update()

    def follow(self, session: Session | None) -> None:
        self.session = session if session and session.header and not is_read_only(session) else None
        self._update()

    def _update(self) -> None:
        session = self.session or Session("")
        status = session.status if self.session else None
        stopping = session.id in self._sessions.stopping
        resting = bool(status) and not session.live and session.id not in self._sessions.starting
        can_kill = stopping and session.options.grace > _NOTICEABLE_GRACE
        self.answer.setEnabled(
            any(not (q.is_chat_turn and session.live) for q in session.questions)
        )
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
        """The buttons of a batch's page that these actions stand for while it is shown."""
        if not (page := self._batches.shown_page):
            return {}
        return {self.answer: page.answer, self.resume: page.resume, self.stop: page.stop}

    def _action(self, text: str, keys: str, do: SessionCommand) -> QAction:
        def act() -> None:
            if button := self._batch_buttons().get(made):
                button.click()
            elif self.session:
                self._sessions.spawn(do(self.session))

        made = action(self, text, act, keys)
        return made
