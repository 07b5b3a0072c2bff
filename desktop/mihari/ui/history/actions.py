"""The history's menu entries, and the context menus of the list and the timeline."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from mihari.history import branch
from mihari.history.strands_sessions import ReadOnlyStore
from mihari.session.state import Call, Speech
from mihari.ui.session.actions import SessionCommand
from mihari.ui.widgets.controls import action
from mihari.ui.widgets.rows_view import RowsView
from mihari.words import tr

if TYPE_CHECKING:
    from mihari.ui.history.controller import HistoryController
    from mihari.ui.shell.main_window import Workbench


class HistoryActions:
    def __init__(self, bench: "Workbench") -> None:
        self._bench = bench
        self.search = action(bench, tr("Search Sessions"), bench.sidebar.search.open, "Ctrl+K")
        self.clear_out = action(bench, tr("Clear Out Old Sessions…"), lambda: self._do.clear_out())
        self.rename = self._action(tr("Rename…"), "F2", lambda s: self._do.rename(s))
        self.export = action(bench, tr("Export a Report…"), self._export, "Ctrl+E")
        self.delete = action(bench, tr("Move to Trash…"), self._delete, "Del")
        self.branch = self._action(
            tr("Branch from Here…"), "Ctrl+Shift+B", lambda s: self._do.branch_here(s)
        )
        self.go_back = self._action(
            tr("Go Back to Before the Loop"), "", lambda s: self._do.go_back(s)
        )
        page, sessions = bench.page, bench.sidebar.view
        self.delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        sessions.addAction(self.delete)
        tip = tr("Starts a new session from there. {caveat}", caveat=branch.caveat())
        page.banner.offer(self.go_back, tip)
        copy = action(bench, tr("Copy"), page.timeline.copy)
        _add_context_menu(page.timeline, copy, self.branch)
        _add_context_menu(sessions, self.rename, self.export, bench.actions.run_again, self.delete)
        page.changed.connect(self._update)
        page.timeline.picked.connect(self._update)
        bench.watcher.loaded.connect(self._update)
        bench.batches.changed.connect(self._update)
        self._update()

    @cached_property
    def _do(self) -> "HistoryController":
        """On first use, as it brings in the dialogs, which the launch can do without."""
        from mihari.ui.history.controller import HistoryController

        return HistoryController(self._bench)

    def _action(self, text: str, keys: str, do: SessionCommand) -> QAction:
        bench = self._bench
        return action(bench, text, lambda: bench.sessions.spawn(do(bench.page.session)), keys)

    def _export(self) -> None:
        bench = self._bench
        if page := bench.batches.shown_page:
            page.export.click()
        else:
            bench.sessions.spawn(self._do.export(bench.page.session))

    def _delete(self) -> None:
        bench, do = self._bench, self._do
        batch = bench.batches.shown
        bench.sessions.spawn(do.delete_batch(batch) if batch else do.delete(bench.page.session))

    def _update(self) -> None:
        page = self._bench.page
        session = page.session
        is_shown = bool(session.id) and page.feed.is_ready
        may_change = not isinstance(self._bench.watcher.store, ReadOnlyStore)
        can_branch = is_shown and may_change and not branch.why_not(session)
        self.clear_out.setEnabled(may_change)
        batch = self._bench.batches.shown
        self.export.setText(tr("Export…") if batch else tr("Export a Report…"))
        self.export.setEnabled(bool(batch or (is_shown and session.rows)))
        self.rename.setEnabled(is_shown and may_change and bool(session.header))
        at_rest = batch.status != "running" if batch else is_shown and not session.live
        self.delete.setEnabled(may_change and at_rest)
        self.branch.setEnabled(can_branch and isinstance(page.timeline.selected(), Call | Speech))
        self.go_back.setEnabled(can_branch and bool(session.banner and session.banner.first))


def _add_context_menu(view: RowsView, *actions: QAction) -> None:
    """For the selected row, which a right click has just made the one under the pointer."""
    menu = QMenu(view)
    menu.addActions(actions)

    def pop_up(at: QPoint) -> None:
        if view.selectionModel().isSelected(view.indexAt(at)):
            menu.popup(view.viewport().mapToGlobal(at))

    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(pop_up)
