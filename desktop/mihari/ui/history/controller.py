"""Confirms what a person asks of a stored session, and passes it to `mihari.history`."""

import functools
from pathlib import Path

from PySide6.QtWidgets import QWidget

from mihari import client
from mihari.batch import wording
from mihari.batch.report import Report
from mihari.history import branch, trash
from mihari.history.branch import Point, Points
from mihari.render import display
from mihari.session.state import Session
from mihari.supervisor.prepare import check_prompt
from mihari.ui import background
from mihari.ui.history.dialogs import BranchDialog, ClearOutDialog, RenameDialog
from mihari.ui.rules.confirm import confirm_definition, confirm_foreign
from mihari.ui.session.controller import SessionController
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.messages import ask_where_to_save, choose
from mihari.words import tr


class HistoryController:
    def __init__(self, window: QWidget, watcher: SessionWatcher, sessions: SessionController):
        self._window, self._watcher, self._sessions = window, watcher, sessions
        self._going_back = False

    async def rename(self, session: Session) -> None:
        folder = self._watcher.folder(session.id)
        RenameDialog(
            self._window,
            folder,
            session.title,
            display.title_of("", session.prompt, session.agent.name),
        ).open()

    async def delete(self, session: Session) -> None:
        folder = self._watcher.folder(session.id)
        name = display.title_of(
            session.title, session.prompt, session.agent.name if session.header else session.id
        )
        remarks = [tr("Its question has not been answered.")] if session.questions else []
        if await self._may_trash(name, *remarks):
            await background.call(trash.delete, folder)

    async def delete_batch(self, batch: Report) -> None:
        remark = tr("Its sessions are deleted too: {counts}", counts=wording.counts_line(batch))
        if await self._may_trash(wording.title(batch), remark):
            await background.call(trash.delete_batch, batch.folder)

    async def _may_trash(self, name: str, *remarks: str) -> bool:
        about = tr("{name} can be put back from the system's trash.", name=display.one_line(name))
        text = "\n".join([about, *remarks])
        return bool(await choose(self._window, tr("Move to the trash?"), text, tr("Move to Trash")))

    def clear_out(self) -> None:
        ClearOutDialog(self._window, self._watcher).open()

    async def export(self, session: Session) -> None:
        from mihari.history import report

        def save(file: Path) -> None:
            background.run(self._window, report.save, folder, file, overwrite=True)

        folder, name = self._watcher.folder(session.id), f"mihari-{session.id}.md"
        ask_where_to_save(self._window, tr("Export a Report"), name, {"*.md": "md"}, save)

    async def branch_before(self, session: Session, position: int) -> None:
        """Ask for a message, and start a branch from just before the row at this position."""
        points = await background.call(Points, self._watcher.folder(session.id))
        point = points.before_row(position)
        BranchDialog(self._window, point, functools.partial(self._start, points, point)).open()

    async def go_back(self, session: Session) -> None:
        if self._going_back or not (loop := session.banner):  # A double click makes one branch.
            return
        self._going_back = True
        try:
            points = await background.call(Points, self._watcher.folder(session.id))
            await self._start(points, points.before_call(loop.first), branch.hint_for(loop))
        finally:
            self._going_back = False

    async def _start(self, points: Points, point: Point, message: str) -> bool:
        session = points.session
        check_prompt(session.agent, message)
        if not await confirm_foreign(self._window, session):
            return False
        if not await confirm_definition(self._window, session.agent):
            return False
        folder = await background.call(client.branch, points, point, message, accept_foreign=True)
        await background.call(client.message, folder, message, accept_foreign=True)
        self._sessions.started.emit(folder.name)
        return True
