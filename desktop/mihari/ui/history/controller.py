"""What a person asks of a stored session, checked with them and passed to `mihari.history`."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QFileDialog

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
from mihari.ui.widgets.messages import choose
from mihari.words import tr

if TYPE_CHECKING:
    from mihari.ui.shell.main_window import Workbench


class HistoryController:
    def __init__(self, bench: "Workbench") -> None:
        self._bench, self._window, self._watcher = bench, bench.frame, bench.watcher
        self._going_back = False

    async def rename(self, session: Session) -> None:
        folder = self._watcher.folder(session.id)
        RenameDialog(self._window, folder, session.title, session.agent.name).open()

    async def delete(self, session: Session) -> None:
        folder = self._watcher.folder(session.id)
        name = session.title or (session.agent.name if session.header else session.id)
        remarks = [tr("Its question has not been answered.")] if session.questions else []
        if await self._may_trash(name, *remarks):
            await background.call(trash.delete, folder)

    async def delete_batch(self, batch: Report) -> None:
        remark = tr("Its sessions go with it: {counts}", counts=wording.counts_line(batch))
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

        save = functools.partial(report.save, self._watcher.folder(session.id), overwrite=True)
        dialog = QFileDialog(self._window, tr("Export a Report"), QDir.homePath(), "*.md")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)  # It asks before overwriting.
        dialog.setDefaultSuffix("md")
        dialog.selectFile(f"mihari-{session.id}.md")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(lambda file: background.run(self._window, save, Path(file)))
        dialog.open()

    async def branch_here(self, session: Session) -> None:
        if (position := self._bench.page.timeline.selected_position()) is not None:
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
        self._bench.sessions.started.emit(folder.name)
        return True
