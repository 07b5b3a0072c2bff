"""The model of the sidebar's list, which groups the sessions, and how each entry is drawn."""

import time
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from PySide6.QtCore import QAbstractListModel, QDate, QDateTime, QLocale, QObject, QRect, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mihari.render import display
from mihari.session.summary import Summary
from mihari.ui.batch.watcher import BatchEntry, BatchWatcher
from mihari.ui.history.search import SessionFinder
from mihari.ui.widgets import icons, paint, theme
from mihari.ui.widgets.rows_view import NO_PARENT, Index
from mihari.words import tr

_REGROUP_MS = 40
_REVIEW_SECONDS = 3 * 24 * 3600
"""Long enough for a weekend."""
_State = QStyle.StateFlag


@dataclass(frozen=True)
class Heading:
    text: str


def title_of(session: Summary) -> str:
    return display.title_of(session.title, session.prompt, session.name.strip("?") or session.id)


def status_of(session: Summary) -> str:
    if isinstance(session, BatchEntry):
        return session.word
    return display.status_of(session.status, session.reason, session.questions)


def subtitle_of(session: Summary) -> str:
    """Beside its status: what it asks, what it is doing, or what went wrong."""
    if isinstance(session, BatchEntry):
        return session.prompt
    if session.questions:
        question = session.questions[0]
        asks = tr("{tool}?", tool=question.tool) if question.tool else str(question.text)
        return tr("Your turn") if question.is_chat_turn else display.one_line(asks)
    return display.one_line(
        str(session.problem.cause if session.problem else session.activity or "")
    )


def progress_of(session: Summary) -> str:
    cost = display.roughly(display.money(session.cost), session.estimated) if session.cost else ""
    steps = f"{session.iterations}/{session.limit}" if session.limit else ""
    return " · ".join(filter(None, [steps, cost]))


class SessionsModel(QAbstractListModel):
    def __init__(self, watcher: BatchWatcher, finder: SessionFinder, parent: QObject) -> None:
        super().__init__(parent)
        self._watcher, self._finder = watcher, finder
        self.entries: list[Heading | Summary] = []
        self.row_of: dict[str, int] = {}
        self.heading_rows: list[int] = []
        self._regroup_timer = QTimer(self, singleShot=True)
        self._regroup_timer.timeout.connect(self.regroup)
        finder.changed.connect(self.regroup)
        watcher.changed.connect(self._on_changed)
        watcher.sessions.changed.connect(self._on_changed)

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.row() in self.heading_rows:
            return Qt.ItemFlag.NoItemFlags
        return super().flags(index)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole or not index.isValid():
            return None
        entry = self.entries[index.row()]
        if isinstance(entry, Heading):
            return entry.text
        return ", ".join(
            filter(
                None,
                [
                    title_of(entry),
                    status_of(entry),
                    subtitle_of(entry),
                    entry.name,
                    progress_of(entry),
                ],
            )
        )

    def regroup(self) -> None:
        self._regroup_timer.stop()
        groups: list[list[Summary]] = [[], [], [], []]
        found = self._finder.matches()  # A batch's tasks among them, each on its own row.
        listed = self._watcher.listed() if found is None else found
        newest_first = sorted(listed, key=attrgetter("created", "id"), reverse=True)
        for session in newest_first:
            groups[_group_of(session)].append(session)
        self.beginResetModel()
        self.entries, self.heading_rows = [], []
        names = (tr("Needs you"), tr("Running"), tr("Needs review"), tr("Earlier"))
        for name, group in zip(names, groups, strict=True):
            if group:
                self.heading_rows.append(len(self.entries))
                self.entries += [Heading(name), *group]
        self.row_of = {
            entry.id: row for row, entry in enumerate(self.entries) if isinstance(entry, Summary)
        }
        self.endResetModel()

    def _on_changed(self, ids: list[str]) -> None:
        for id in ids:
            if not self._update_in_place(id) and not self._regroup_timer.isActive():
                self._regroup_timer.start(_REGROUP_MS if self.entries else 0)

    def _update_in_place(self, id: str) -> bool:
        row = self.row_of.get(id)
        if row is None and not self._finder.query.is_open:
            return True  # The finder says when it has come to match.
        latest = self._watcher.entries.get(id) or self._watcher.sessions.summaries.get(id)
        if latest and self._watcher.holds(latest):
            return row is None
        if row is None or latest is None:
            return False
        before, self.entries[row] = self.entries[row], latest
        self.dataChanged.emit(self.index(row), self.index(row))
        return isinstance(before, Summary) and _group_of(before) == _group_of(latest)


def _group_of(session: Summary) -> int:
    if session.questions or session.live:
        return 0 if session.questions else 1
    is_recent = time.time() - session.updated < _REVIEW_SECONDS
    return 2 if session.status == "halted" and is_recent else 3


class SessionDelegate(QStyledItemDelegate):
    def __init__(self, model: SessionsModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._model.entries[index.row()]
        card = option.rect.adjusted(8, 1, -8, -1)
        if isinstance(entry, Heading):
            line = paint.Line(painter, card.adjusted(8, 8, 0, 0))
            line.left(entry.text.upper(), theme.font(0.8, bold=True), "muted")
            return
        if option.state & _State.State_Selected:
            paint.box(painter, card, "accent_soft", 8)
        elif option.state & _State.State_MouseOver:
            paint.box(painter, card, "hover", 8)
        if option.state & _State.State_HasFocus:
            paint.outline(painter, card, "accent", 8)
        _paint_session(painter, card.adjusted(8, 6, -10, -6), entry)


def _paint_session(painter: QPainter, rect: QRect, session: Summary) -> None:
    icon, small, step = icons.STATUS[session.status], theme.font(0.88), rect.height() // 3
    icons.draw(painter, QRect(rect.left(), rect.top(), 18, step), *icon)
    first, second, third = (
        paint.Line(painter, QRect(rect.left() + 26, rect.top() + n * step, rect.width() - 26, step))
        for n in range(3)
    )
    first.right(_when(session.updated), small)
    if (session.warning and session.status != "halted") or session.damaged or session.unsupervised:
        icons.draw(painter, first.take_right(14), "warning", "warning")
    first.left(title_of(session), theme.font(bold=True))
    second.left(status_of(session), theme.font(0.92), icon.tone)
    third.right(progress_of(session), small)
    if isinstance(session, BatchEntry):
        third.left(subtitle_of(session), small, "muted")
        gauge = second.take_right(40)
        gauge = QRect(gauge.left(), gauge.center().y() - 1, gauge.width(), 4)
        paint.bar(painter, gauge, session.iterations / (session.limit or 1), "accent")
    else:
        second.left(
            subtitle_of(session), theme.font(0.92), "text" if session.questions else "muted"
        )
        third.left(display.one_line(session.name), small, "muted")


def _when(moment: float) -> str:
    if not moment:
        return ""
    when = QDateTime.fromSecsSinceEpoch(int(moment))
    today = when.date() == QDate.currentDate()
    return QLocale().toString(when, "H:mm" if today else tr("MMM d"))
