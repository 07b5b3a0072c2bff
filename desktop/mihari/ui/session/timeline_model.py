"""The rows of a session that pass the sieve."""

import bisect
import time
from typing import Any

from PySide6.QtCore import QAbstractListModel, QObject, Qt, QTimer, Signal

from mihari.render.row_filter import RowFilter
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Row, Session, Speech
from mihari.ui.session.row_summary import Line, line_for
from mihari.ui.widgets.rows_view import NO_PARENT, Index

_SLICE_SECONDS = 0.01


class TimelineModel(QAbstractListModel):
    """A row's `position` is its place in the session; the model's own numbers skip hidden rows."""

    synced = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.positions: list[int] = []
        self._more = QTimer(self, singleShot=True, interval=1)
        self._more.timeout.connect(self.sync)
        self.show(Session("", rows=[]), RowFilter())

    def show(self, session: Session, sieve: RowFilter) -> None:
        self.beginResetModel()
        self.session, self.sieve = session, sieve
        self.rows: list[Row] = session.rows if session.rows is not None else []
        self.positions = []
        self._sifted = 0
        self._may_yet_pass: list[int] = []
        self.endResetModel()
        self.sync()

    def sync(self) -> None:
        """Take in what the session has gained."""
        self._sift_again()
        if fresh := self._sift_new():
            count = len(self.positions)
            self.beginInsertRows(NO_PARENT, count, count + len(fresh) - 1)
            self.positions += fresh
            self.endInsertRows()
        if self._sifted < len(self.rows):
            self._more.start()
        self.synced.emit()

    def row_at(self, number: int) -> Row:
        return self.rows[self.positions[number]]

    def line_at(self, number: int) -> Line:
        position = self.positions[number]
        before = self.rows[position - 1] if position and self.sieve.is_open else None
        return line_for(self.rows[position], before)

    def number_of(self, position: int) -> int | None:
        number = bisect.bisect_left(self.positions, position)
        return number if self.positions[number : number + 1] == [position] else None

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.positions)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and index.isValid():
            return str(self.line_at(index.row()))
        return None

    def _sift_new(self) -> list[int]:
        if self.sieve.is_open:
            start, self._sifted = self._sifted, len(self.rows)
            return list(range(start, self._sifted))
        passed, deadline = [], time.monotonic() + _SLICE_SECONDS
        while self._sifted < len(self.rows) and time.monotonic() < deadline:
            if self._passes(self._sifted):
                passed.append(self._sifted)
            self._sifted += 1
        return passed

    def _sift_again(self) -> None:
        doubtful, self._may_yet_pass = self._may_yet_pass, []
        for position in filter(self._passes, doubtful):
            number = bisect.bisect(self.positions, position)
            self.beginInsertRows(NO_PARENT, number, number)
            self.positions.insert(number, position)
            self.endInsertRows()

    def _passes(self, position: int) -> bool:
        row = self.rows[position]
        if self.sieve.passes(row):
            return True
        if self._may_change(row):
            self._may_yet_pass.append(position)
        return False

    def _may_change(self, row: Row) -> bool:
        match row:
            case Call():
                return row.id in self.session.calls
            case Speech():
                return any(turn.speech is row for turn in self.session.model_calls.values())
            case _:
                return isinstance(row, AskedQuestion) and row.is_open
