"""A batch's tasks as a table, those that need review first."""

import functools
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mihari.batch import wording
from mihari.batch.report import Task
from mihari.render import display
from mihari.ui.widgets import icons, markdown, paint, theme
from mihari.ui.widgets.rows_view import NO_PARENT, Index, RowsView
from mihari.ui.widgets.text import tooltip
from mihari.words import tr

NUMBER, PROMPT, STATUS, ITERATIONS, COST, RESULT = range(6)
_FIGURES = (NUMBER, ITERATIONS, COST)
_PADDING, _ICON_WIDTH = 18, 22
_LONGEST_ANSWER = 2000
_Role = Qt.ItemDataRole


@functools.lru_cache(maxsize=512)
def _without_markup(answer: str) -> str:
    return markdown.render(answer).toPlainText().strip()


def _text(task: Task, column: int) -> str:
    session = task.session
    if column == RESULT:
        return task.why or _without_markup(((session and session.answer) or "")[:_LONGEST_ANSWER])
    return (
        str(task.number),
        task.prompt,
        wording.task_status(task),
        str(session.iterations) if session else "",
        "" if session is None else "–" if session.cost is None else display.money(session.cost),
    )[column]


class TasksModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks: list[Task] = []
        self._heads = ["#", tr("Task"), tr("Status"), tr("Iterations"), tr("Cost")]
        self._heads.append(tr("Reason or answer"))

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.tasks)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self._heads)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.TextAlignmentRole:
            side = (
                Qt.AlignmentFlag.AlignRight if section in _FIGURES else Qt.AlignmentFlag.AlignLeft
            )
            return side | Qt.AlignmentFlag.AlignVCenter
        return self._heads[section] if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if index.isValid() and role == _Role.DisplayRole:
            return display.one_line(_text(self.tasks[index.row()], index.column()), 300)
        if index.isValid() and role == _Role.ToolTipRole and index.column() not in _FIGURES:
            return tooltip(_text(self.tasks[index.row()], index.column()))
        return None

    def replace(self, tasks: list[Task]) -> None:
        self.beginResetModel()
        self.tasks = tasks
        self.endResetModel()

    def update(self, tasks: list[Task]) -> None:
        """Show the same tasks in a new state and order. The selection moves with its tasks."""
        self.layoutAboutToBeChanged.emit()
        row_of = {task.number: row for row, task in enumerate(tasks)}
        before = self.persistentIndexList()
        after = [self.index(row_of[self.tasks[i.row()].number], i.column()) for i in before]
        self.tasks = tasks
        self.changePersistentIndexList(before, after)
        self.layoutChanged.emit()


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: TasksModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        task, column = self._model.tasks[index.row()], index.column()
        if option.state & QStyle.StateFlag.State_Selected:
            paint.box(painter, option.rect, "accent_soft", 0)
        if option.state & QStyle.StateFlag.State_HasFocus:
            paint.outline(painter, option.rect, "accent", 4)
        line = paint.Line(painter, option.rect.adjusted(8, 0, -8, 0), gap=6)
        text, font = self._model.data(index), theme.font(0.95)
        if column == STATUS:
            icon = icons.STATUS[task.session.status] if task.session else icons.OUTCOME["pending"]
            icons.draw(painter, line.take_left(16), *icon)
            line.left(text, font, icon.tone)
        elif column in _FIGURES:
            line.right(text, font)
        else:
            line.left(text, font, "text" if task.session else "muted")


class TasksTable(RowsView):
    opened = Signal()
    """Enter, or a double click."""

    def __init__(self) -> None:
        super().__init__(tr("Tasks"), 0)
        self.tasks = TasksModel(self)
        self.setModel(self.tasks)
        self.setItemDelegate(_Delegate(self.tasks))
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        line = self.fontMetrics().height()
        self.verticalHeader().setDefaultSectionSize(line + 12)
        heads = self.horizontalHeader()
        heads.show()
        heads.setHighlightSections(False)
        heads.setSectionsClickable(False)
        heads.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for column, sample in ((NUMBER, "0000"), (ITERATIONS, "000"), (COST, "$0.0000")):
            heads.resizeSection(column, max(self._room_for(sample), heads.sectionSizeHint(column)))
        self.doubleClicked.connect(self.opened)

    def chosen(self) -> list[Task]:
        spans = self.selectionModel().selection().toList()
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self.tasks.tasks[row] for row in sorted(rows)]

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        rest = self.viewport().width() - sum(map(self.columnWidth, _FIGURES))
        least, most = (
            self._room_for(display.status_word("halted", reason)) + _ICON_WIDTH
            for reason in ("loop", "question")
        )
        status = min(max(least, round(rest * 0.26)), most)
        self.setColumnWidth(STATUS, status)
        self.setColumnWidth(PROMPT, (rest - status) // 2)

    def _room_for(self, text: str) -> int:
        return QFontMetrics(theme.font(0.95)).horizontalAdvance(text) + _PADDING

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        else:
            super().keyPressEvent(event)
