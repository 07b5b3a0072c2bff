"""The entries of the menus, with their shortcuts."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from mihari.session.store import Store
from mihari.ui.widgets.controls import Keys, action
from mihari.ui.widgets.messages import MessageDialog
from mihari.words import tr

if TYPE_CHECKING:
    from mihari.ui.shell.main_window import Workbench

_Key = QKeySequence.StandardKey
_Role = QAction.MenuRole
SEPARATOR = None


class Menus(QObject):
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._bench = bench
        spawn, session, page = bench.sessions.spawn, bench.actions, bench.page
        frame, history = bench.frame, bench.history
        self.new_session = self._action(tr("New Session…"), bench.new_session, _Key.New)
        self.new_batch = self._action(tr("New Batch…"), bench.new_batch, "Ctrl+B")
        self.demos = self._action(tr("Demos"), lambda: bench.show_session(None))
        self.stop_all = self._action(tr("Stop All"), lambda: spawn(bench.stop_all()), "Ctrl+Alt+.")
        settings = self._action(tr("Settings…"), lambda: spawn(bench.edit_settings()), "Ctrl+,")
        settings.setMenuRole(_Role.PreferencesRole)
        quit = self._action(tr("Quit"), frame.close, "Ctrl+Q")
        quit.setMenuRole(_Role.QuitRole)
        frame.addAction(quit)  # For the questions' dialogs to share. A form would lose its typing.
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._lend_soon)
        about = self._action(tr("About Mihari"), self._about)
        about.setMenuRole(_Role.AboutRole)
        _fill(
            frame.file_menu,
            self.new_session,
            self.new_batch,
            self._action(tr("New Agent…"), bench.new_agent, "Ctrl+Shift+N"),
            SEPARATOR,
            self._action(tr("Open Sessions Folder…"), bench.browse_for_store, _Key.Open),
            self._action(tr("Back to My Sessions"), lambda: bench.open_store(Store())),
            history.clear_out,
            SEPARATOR,
            self._action(tr("Rules…"), bench.edit_rules),
            settings,
            SEPARATOR,
            quit,
        )
        _fill(
            frame.session_menu,
            *(session.answer, session.pause, session.resume, session.go_on, session.run_again),
            SEPARATOR,
            *(session.limits, session.not_a_loop),
            SEPARATOR,
            *(history.branch, history.go_back),
            SEPARATOR,
            *(history.rename, history.export, history.delete),
            SEPARATOR,
            *(session.stop, session.kill, self.stop_all),
        )
        _fill(
            frame.view_menu,
            history.search,
            self._on_page(tr("Find in Session"), page.find_bar.open, _Key.Find),
            self._action(tr("Waiting Questions…"), bench.questions.show_queue, "Ctrl+J"),
            SEPARATOR,
            self._action(tr("Next Session"), lambda: self._step(1), "Ctrl+PgDown"),
            self._action(tr("Previous Session"), lambda: self._step(-1), "Ctrl+PgUp"),
            SEPARATOR,
            self._action(tr("Go to the Sessions"), bench.sidebar.view.setFocus, "Ctrl+1"),
            self._on_page(tr("Go to the Timeline"), page.timeline.setFocus, "Ctrl+2"),
            self._on_page(tr("Go to the Details"), page.pane.setFocus, "Ctrl+3"),
            self._on_page(tr("Go to the Message Box"), page.composer.box.setFocus, "Ctrl+4"),
        )
        _fill(frame.help_menu, self.demos, about)

    def _action(self, text: str, do: Callable[[], object], keys: Keys = "") -> QAction:
        return action(self._bench, text, do, keys)

    def _on_page(self, text: str, do: Callable[[], object], keys: Keys) -> QAction:
        """Only while a session is on show, since Qt would give the keys to a box that is not."""
        made, page = self._action(text, do, keys), self._bench.page
        made.setEnabled(False)
        page.changed.connect(lambda: made.setEnabled(page.shows_session))
        return made

    def _lend_soon(self) -> None:
        """Not at once: a dialog that is being deleted moves the focus, and must get no action."""
        QTimer.singleShot(0, self, self._lend_stop_all)

    def _lend_stop_all(self) -> None:
        """To whichever dialog is in front, as Qt holds back the keys of the window behind it."""
        front = owner = QApplication.activeWindow()
        while owner and owner is not self._bench.frame:
            owner = owner.parentWidget()
        if front and owner and self.stop_all not in front.actions():
            front.addAction(self.stop_all)

    def _step(self, step: int) -> None:
        self._bench.show_session(self._bench.listing.neighbour(step))

    def _about(self) -> None:
        from importlib.metadata import version

        text = tr("A desktop supervisor for AI agents that run on your machine.")
        MessageDialog(self._bench.frame, f"Mihari {version('mihari')}", text).open()


def _fill(menu: QMenu, *entries: QAction | None) -> None:
    for entry in entries:
        if entry is SEPARATOR:
            menu.addSeparator()
        else:
            menu.addAction(entry)
