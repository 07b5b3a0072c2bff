"""The menu entries for stored sessions: rename, export, delete, branch and clear out."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from mihari.history import branch
from mihari.history.strands_sessions import ReadOnlyStore
from mihari.session.state import Call, Session, Speech
from mihari.ui.batch.controller import BatchController
from mihari.ui.session.actions import SessionCommand
from mihari.ui.session.controller import SessionController
from mihari.ui.session.page import SessionPage
from mihari.ui.widgets.controls import action
from mihari.words import tr

if TYPE_CHECKING:
    from mihari.ui.history.controller import HistoryController


class HistoryActions:
    def __init__(
        self,
        window: QWidget,
        sessions: SessionController,
        batches: BatchController,
        page: SessionPage,
    ) -> None:
        self._window, self._sessions, self._batches, self._page = window, sessions, batches, page
        self._watcher = batches.watcher.sessions
        self.clear_out = action(window, tr("Clear Out Old Sessions…"), lambda: self._do.clear_out())
        self.rename = self._action(tr("Rename…"), "F2", lambda s: self._do.rename(s))
        self.export = self._action(tr("Export a Report…"), "Ctrl+E", self._export)
        self.delete = self._action(tr("Move to Trash…"), "Del", self._delete)
        self.branch = self._action(tr("Branch from Here…"), "Ctrl+Shift+B", self._branch)
        self.go_back = self._action(tr("Branch Before Loop"), "", lambda s: self._do.go_back(s))
        tip = tr("Starts a new session from there. {caveat}", caveat=branch.caveat())
        page.banner.add_button(self.go_back, tip)
        page.changed.connect(self._update)
        page.timeline.picked.connect(self._update)
        self._watcher.loaded.connect(self._update)
        batches.changed.connect(self._update)
        self._update()

    @cached_property
    def _do(self) -> "HistoryController":
        """The controller. Made on first use, since it imports dialogs."""
        from mihari.ui.history.controller import HistoryController

        return HistoryController(self._window, self._watcher, self._sessions)

    def _action(self, text: str, keys: str, do: SessionCommand) -> QAction:
        return action(
            self._window, text, lambda: self._sessions.spawn(do(self._page.session)), keys
        )

    async def _export(self, session: Session) -> None:
        if page := self._batches.shown_page:
            page.export.click()
        else:
            await self._do.export(session)

    async def _delete(self, session: Session) -> None:
        batch = self._batches.shown
        await (self._do.delete_batch(batch) if batch else self._do.delete(session))

    async def _branch(self, session: Session) -> None:
        if (position := self._page.timeline.selected_position()) is not None:
            await self._do.branch_before(session, position)

    def _update(self) -> None:
        page = self._page
        session = page.session
        is_shown = bool(session.id) and page.feed.is_ready
        may_change = not isinstance(self._watcher.store, ReadOnlyStore)
        can_branch = is_shown and may_change and not branch.why_not(session)
        self.clear_out.setEnabled(may_change)
        batch = self._batches.shown
        self.export.setText(tr("Export…") if batch else tr("Export a Report…"))
        self.export.setEnabled(bool(batch or (is_shown and session.rows)))
        self.rename.setEnabled(is_shown and may_change and bool(session.header))
        at_rest = batch.status != "running" if batch else is_shown and not session.live
        self.delete.setEnabled(may_change and at_rest)
        self.branch.setEnabled(can_branch and isinstance(page.timeline.selected(), Call | Speech))
        self.go_back.setEnabled(can_branch and bool(session.banner and session.banner.first))
