"""The timeline. It follows the end unless the person has scrolled up."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent

from mihari.render.row_filter import whole_text
from mihari.session.state import Call, Row
from mihari.ui.session.timeline_delegate import RowDelegate, plain_row_height
from mihari.ui.session.timeline_model import TimelineModel
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.rows_view import RowsView
from mihari.ui.widgets.text import Label
from mihari.words import tr

_ARROWS = (Qt.Key.Key_Up, Qt.Key.Key_Down)


class TimelineView(RowsView):
    """Rows are measured only as they come near the screen, so their number doesn't matter."""

    picked = Signal()

    def __init__(self) -> None:
        super().__init__(tr("Timeline"), plain_row_height())
        self.following = True
        self._fitting = False
        self.rows = TimelineModel(self)
        self.delegate = RowDelegate(self.rows)
        self.setModel(self.rows)
        self.setItemDelegate(self.delegate)
        self.setMinimumWidth(320)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._latest = button(tr("Latest"), self.follow, kind="primary", sign="arrow-down")
        self._latest.setParent(self)
        self._nothing = Label(tr("No row matches."), self, tone="muted")
        self._nothing.move(24, 16)
        self._nothing.hide()
        self.rows.modelReset.connect(self._start_afresh)
        self.rows.synced.connect(self._fit)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.selectionModel().selectionChanged.connect(self.picked)

    def selected_position(self) -> int | None:
        chosen = self.selectionModel().selectedIndexes()
        return self.rows.positions[chosen[0].row()] if chosen else None

    def selected(self) -> Row | None:
        position = self.selected_position()
        return None if position is None else self.rows.rows[position]

    def link_to(self, call: Call | None) -> None:
        """Mark the calls that belong with this one."""
        self.delegate.linked = {call.id, *call.related} if call and call.related else set()
        self.viewport().update()

    def pick_next(self) -> None:
        if positions := self.rows.positions:
            self.pick(positions[(self.currentIndex().row() + 1) % len(positions)])

    def pick(self, position: int) -> None:
        """Select the row at this place in the session, and bring it into view."""
        if (number := self.rows.number_of(position)) is not None:
            self.setCurrentIndex(self.rows.index(number))
            for _ in range(2):  # The first scroll has the rows around it measured.
                self.scrollTo(self.rows.index(number), self.ScrollHint.PositionAtCenter)

    def follow(self) -> None:
        self.selectionModel().clear()
        self.following = True
        self._fit()

    def copy(self) -> None:
        if (row := self.selected()) is not None:
            QGuiApplication.clipboard().setText(whole_text(row))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.selected()
        if row is not None and event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif row is not None and event.key() == Qt.Key.Key_Escape:
            self.follow()
        elif row is None and self.rows.positions and event.key() in _ARROWS:
            # Start from what is on the screen. Qt would start from the first row.
            last_seen = self.rowAt(self.viewport().height() - 1)
            self.setCurrentIndex(self.rows.index(last_seen % self.rows.rowCount()))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        following = self.following
        super().resizeEvent(event)
        self.following = following
        self._latest.adjustSize()
        self._latest.move(
            (self.width() - self._latest.width()) // 2, self.height() - self._latest.height() - 10
        )
        self._fit()

    def _start_afresh(self) -> None:
        self.following = True

    def _scrolled(self, value: int) -> None:
        if not self._fitting:
            self.following = value >= self.verticalScrollBar().maximum()
            self._fit()

    def _fit(self) -> None:
        if self._fitting:
            return
        self._fitting = True
        bar, screen = self.verticalScrollBar(), self.viewport().height()
        if self.following:
            self._measure(range(self.rows.rowCount() - 1, -1, -1), 2 * screen)
            self.updateGeometries()
            bar.setValue(bar.maximum())
        elif (top := self.rowAt(0)) >= 0:
            hidden = -self.rowViewportPosition(top)
            self._measure(range(top, self.rows.rowCount()), hidden + screen)
            self._measure(range(top - 1, -1, -1), screen)
            self.updateGeometries()
            bar.setValue(self.verticalHeader().sectionPosition(top) + hidden)
        self._fitting = False
        self._latest.setVisible(not self.following)
        self._nothing.setVisible(not self.rows.sieve.is_open and not self.rows.rowCount())
        self.viewport().update()

    def _measure(self, numbers: range, pixels: int) -> None:
        for number in numbers:
            if pixels <= 0:
                return
            height = self.delegate.height_of(number, self.viewport().width())
            self.setRowHeight(number, height)
            pixels -= height
