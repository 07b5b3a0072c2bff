"""The dialogs that rename a session, branch from it, and clear out old ones."""

import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from mihari import client
from mihari.history import branch, trash
from mihari.history.branch import Point
from mihari.render import display
from mihari.session.summary import Summary
from mihari.ui import background
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.watcher import SessionWatcher
from mihari.ui.widgets.layout import STRETCH, row
from mihari.ui.widgets.text import Label, LineEdit, TextEdit
from mihari.words import tr

_DAY = 86_400
_LISTED = 200


class RenameDialog(FormDialog):
    def __init__(self, parent: QWidget, folder: Path, title: str, name: str) -> None:
        super().__init__(parent, tr("Rename the Session"), tr("Rename"))
        self._folder = folder
        self.title = LineEdit(title, placeholder=display.one_line(name))
        self.title.setAccessibleName(tr("Title"))
        self.title.selectAll()
        self.lay_out(self.title, width=22)
        self.title.setFocus()

    async def perform(self) -> bool:
        await background.call(client.rename, self._folder, self.title.text())
        return True


class BranchDialog(FormDialog):
    confirms_discard = True

    def __init__(
        self, parent: QWidget, point: Point, start: Callable[[str], Awaitable[bool]]
    ) -> None:
        super().__init__(parent, tr("Branch from Here"), tr("Branch"))
        self._start = start
        about = tr(
            "A new session goes on from just before iteration {number}, with your message. "
            "This one stays as it is.",
            number=point.iteration,
        )
        self.message = TextEdit(placeholder=tr("Tell the agent what to do instead…"))
        self.message.setAccessibleName(tr("Message"))
        self.message.setFixedHeight(self.fontMetrics().lineSpacing() * 6)
        self.message.submitted.connect(self.submit)
        caveat = Label(str(branch.caveat()), tone="warning", wrap=True)
        self.lay_out(Label(about, wrap=True), self.message, caveat)
        self.message.setFocus()

    async def perform(self) -> bool:
        return await self._start(self.message.text())


class ClearOutDialog(FormDialog):
    def __init__(self, parent: QWidget, watcher: SessionWatcher) -> None:
        super().__init__(parent, tr("Clear Out Old Sessions"), tr("Move to Trash"))
        self._watcher = watcher
        self._old: list[Summary] = []
        self.age = QComboBox()
        self.age.setAccessibleName(tr("Age"))
        self.age.addItem(tr("a day"), _DAY)
        for days in (7, 30, 90, 180, 365):
            self.age.addItem(tr("{count} days", count=days), days * _DAY)
        self.age.setCurrentIndex(2)
        self.age.currentIndexChanged.connect(self._list)
        self.listing = TextEdit(placeholder=tr("No finished session is that old."))
        self.listing.setAccessibleName(tr("Sessions to be removed"))
        self.listing.setReadOnly(True)
        self.listing.setLineWrapMode(TextEdit.LineWrapMode.NoWrap)
        self.listing.setFixedHeight(self.fontMetrics().lineSpacing() * 12)
        self.count = Label(kind="heading")
        self.lay_out(
            row(Label(tr("Finished, and untouched for more than")), self.age, STRETCH),
            *(self.count, self.listing),
            Label(tr("Running and waiting sessions are always kept."), tone="muted"),
            Label(tr("A batch is removed only when all its tasks are that old."), tone="muted"),
            width=32,
        )
        self.ok.setDefault(False)
        self._list()

    def _list(self) -> None:
        store, sessions = self._watcher.store, self._watcher.summaries.values()
        old = trash.older_than(store, sessions, self.age.currentData())
        self._old = sorted(old, key=lambda each: each.updated, reverse=True)
        lines = [_line(each) for each in self._old[:_LISTED]]
        if len(old) > _LISTED:
            lines.append(tr("…and {count} older ones", count=len(old) - _LISTED))
        self.listing.setPlainText("\n".join(lines))
        self.count.setText(tr("Sessions to be removed: {count}", count=len(old)))
        self.ok.setEnabled(bool(old))

    async def perform(self) -> bool:
        await background.call(trash.clear_out, self._watcher.store, self._old)
        return True


def _line(session: Summary) -> str:
    day = time.strftime(tr("%Y-%m-%d"), time.localtime(session.updated))
    status = display.status_word(session.status)
    about = display.one_line(f"{session.title or session.name} · {status} · {session.prompt}", 70)
    return f"{day}   {about}"
