"""Confirms what a person asks of a session where need be, and passes it to `client`."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mihari import client
from mihari.guard import budgets
from mihari.session.options import AgentRef
from mihari.session.state import Session
from mihari.supervisor import prepare
from mihari.supervisor.commands import Request
from mihari.ui import background
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.messages import choose, finished
from mihari.words import tr


class SessionController(QObject):
    started = Signal(str)
    """A new session, by its id."""
    changed = Signal()
    """`starting` or `stopping` has changed."""
    questions_wanted = Signal(str)

    def __init__(self, window: QWidget, watcher: SessionWatcher) -> None:
        super().__init__(window)
        self._window, self._watcher = window, watcher
        self.starting: list[str] = []
        self.stopping: list[str] = []

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[bool]:
        return background.spawn(self._window, work)

    async def start(self, request: Request, parent: QWidget | None = None) -> bool:
        from mihari.ui.rules.confirm import confirm_definition

        assert request.new
        if not await confirm_definition(parent or self._window, request.new.agent):
            return False
        await background.call(client.start, request)
        self.started.emit(request.new.id)
        return True

    async def start_demo(self, spec: str) -> None:
        if spec not in self.starting:
            with self._listed_in(self.starting, spec):
                await self.start(
                    await background.call(prepare.new_session, self._watcher.store, spec)
                )

    async def run_again(self, session: Session) -> None:
        from mihari.ui.rules.confirm import confirm_foreign

        with self._listed_in(self.starting, session.id):
            if await confirm_foreign(self._window, session) and (
                agent := await self._locate_agent(session)
            ):
                store, again = self._watcher.store, dataclasses.replace(session, agent=agent)
                request = await background.call(client.run_again, store, again, accept_foreign=True)
                await self.start(request)

    async def go_on(self, session: Session) -> None:
        with self._listed_in(self.starting, session.id):
            if await self._confirm_run(session):
                await background.call(client.go_on, self._folder(session), accept_foreign=True)

    async def message(self, session: Session, text: str) -> bool:
        """Send a message or the next prompt. Returns whether it was delivered."""
        if not session.live and not await self._confirm_run(session):
            return False
        accepted = not session.live
        await background.call(client.message, self._folder(session), text, accept_foreign=accepted)
        return True

    async def answer(self, session: Session) -> None:
        self.questions_wanted.emit(session.id)

    async def pause(self, session: Session) -> None:
        await background.call(client.pause, self._folder(session), True)

    async def resume(self, session: Session) -> None:
        await background.call(client.pause, self._folder(session), False)

    async def stop(self, session: Session) -> None:
        await self.stop_each([session.id])

    async def kill(self, session: Session) -> None:
        await background.call(client.stop, self._folder(session), now=True)

    async def stop_each(self, session_ids: list[str]) -> None:
        async def stop(id: str) -> None:
            with self._listed_in(self.stopping, id):
                await background.call(client.stop, self._watcher.folder(id))

        await asyncio.gather(*map(stop, session_ids))

    async def stop_all(self) -> None:
        active = [
            each.id for each in self._watcher.summaries.values() if each.live or each.questions
        ]
        with self._listed_in(self.stopping, *active):
            await background.call(client.stop_all, self._watcher.store)

    async def park_each(self, session_ids: list[str]) -> None:
        folders = map(self._watcher.folder, session_ids)
        await asyncio.gather(*(background.call(client.park, folder) for folder in folders))

    async def mark_not_a_loop(self, session: Session) -> None:
        if session.banner:
            excused = {"not_loops": [session.banner.tool]}
            await background.call(client.change_session, self._folder(session), excused)

    async def change_limits(self, session: Session, first: str = "", why: str = "") -> bool:
        """Open the limits, with the cursor in `first`. Returns whether they were applied."""
        from mihari.ui.dialogs.limits import LimitsDialog

        dialog = LimitsDialog(self._window, self._folder(session), session.options, first, why)
        return bool(await finished(dialog))

    async def _confirm_run(self, session: Session) -> bool:
        """Ask about whatever stands in the way of running a session. Returns whether to run it."""
        from mihari.ui.rules.confirm import confirm_definition, confirm_foreign

        if not await confirm_foreign(self._window, session):
            return False
        if not (agent := await self._locate_agent(session)):
            return False
        if not await confirm_definition(self._window, agent):
            return False
        if session.reason == "price" and session.halt and not session.options.price:
            if not await self.change_limits(session, "price", str(session.halt.why)):
                return False
        elif spent := budgets.spent(session, time.time()):
            reason, why = spent
            advice = tr("{why} Raise it to go on.", why=why)
            if not await self.change_limits(session, f"max_{reason}", advice):
                return False
        return session.coverage.restorable or await self._confirm_rerun()

    async def _locate_agent(self, session: Session) -> AgentRef | None:
        """The session's agent. If its project has moved, the person is asked where to."""
        from mihari.ui.agents.locate import locate

        return await locate(self._window, self._watcher.store, session.agent)

    async def _confirm_rerun(self) -> bool:
        warning = tr(
            "A script can't continue from where it ended. It restarts from the beginning, so "
            "it may repeat what it did before. Earlier approvals don't carry over."
        )
        title = tr("Restart the script?")
        return bool(await choose(self._window, title, warning, tr("Restart")))

    def _folder(self, session: Session) -> Path:
        return self._watcher.folder(session.id)

    @contextlib.contextmanager
    def _listed_in(self, ids: list[str], *names: str) -> Iterator[None]:
        """Add names to `starting` or `stopping` meanwhile."""
        ids += names
        self.changed.emit()
        try:
            yield
        finally:
            for name in names:
                ids.remove(name)
            self.changed.emit()
