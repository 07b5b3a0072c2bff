"""Puts a session's header, gauges, timeline, pane and message box together."""

import sys
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSplitter, QStackedLayout, QWidget

from mihari.history.strands_sessions import is_read_only
from mihari.render import display
from mihari.session.state import Call, Ending, Row, Session
from mihari.ui.session.actions import SessionActions
from mihari.ui.session.banner import WarningBanner
from mihari.ui.session.composer import Composer
from mihari.ui.session.controller import SessionController
from mihari.ui.session.feed import SessionFeed
from mihari.ui.session.find_bar import FindBar
from mihari.ui.session.gauges import Gauges
from mihari.ui.session.header import Header
from mihari.ui.session.row_summary import is_truncated
from mihari.ui.session.side_pane import SidePane
from mihari.ui.session.strip import OverviewStrip
from mihari.ui.session.timeline import TimelineView
from mihari.ui.widgets.controls import IconLabel, separator
from mihari.ui.widgets.layout import STRETCH, column, row, tab_through
from mihari.ui.widgets.text import Label
from mihari.words import tr


class SessionPage(QFrame):
    changed = Signal()
    """The session that is shown has changed, or there is now none."""

    def __init__(self, sessions: SessionController, actions: SessionActions) -> None:
        super().__init__()
        self.setProperty("kind", "page")
        self._sessions, self._actions = sessions, actions
        self.feed = SessionFeed(Path())
        self.header = Header(actions)
        self.gauges = Gauges()
        self.banner = WarningBanner(actions)
        self.strip = OverviewStrip()
        self.find_bar = FindBar()
        self.timeline = TimelineView()
        self.side = SidePane()
        self.pane = self.side.details
        self.composer = Composer()
        self.placeholder = Placeholder()
        self._lay_out()
        self._connect()

    @property
    def session(self) -> Session:
        return self.feed.session

    @property
    def shows_session(self) -> bool:
        return self.feed.is_ready and self._stack.currentWidget() is self._content

    def open(self, folder: Path) -> None:
        self.close_session()
        self.feed = SessionFeed(folder)
        self.feed.changed.connect(self._refresh)
        self.feed.changed.connect(self.changed)
        self.feed.poll()
        if not self.feed.is_ready:
            self.placeholder.show_message("clock", tr("Opening the session…"))
            self._stack.setCurrentWidget(self.placeholder)

    def close_session(self) -> None:
        self.feed.close()
        self.feed = SessionFeed(Path())
        self._actions.follow(None)
        self.gauges.show_session(self.session)
        self.timeline.rows.show(self.session, self.find_bar.row_filter())
        self.find_bar.dismiss()
        self.changed.emit()

    def jump(self, position: int) -> None:
        if self.timeline.rows.number_of(position) is None:
            self.find_bar.dismiss()
        self.timeline.pick(position)

    def _lay_out(self) -> None:
        self.splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.splitter.addWidget(self.timeline)
        self.splitter.addWidget(self.side)
        self.splitter.setSizes([560, 400])
        layout = column(
            column(self.header, margins=(20, 6, 20, 2)),
            column(self.gauges, margins=(12, 0, 12, 2)),
            column(self.strip, self.banner, spacing=6, margins=(20, 0, 20, 6)),
            *(self.find_bar, separator(), self.splitter, separator(), self.composer),
            spacing=0,
        )
        layout.setStretchFactor(self.splitter, 1)
        self._content = QWidget()
        self._content.setLayout(layout)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._content)
        self._stack.addWidget(self.placeholder)
        tab_through(layout)

    def _connect(self) -> None:
        self._sessions.changed.connect(self._refresh)
        self.header.find_button.clicked.connect(self.find_bar.open)
        self.gauges.clicked.connect(self._change_limit)
        self.banner.hint_wanted.connect(self.composer.ask_for_hint)
        self.banner.calls_wanted.connect(self._show_loop)
        self.strip.jumped.connect(self.jump)
        self.side.switched.connect(self._show_details)
        self.timeline.iteration_clicked.connect(self.side.inspect)
        self.gauges.context.clicked.connect(self._inspect_latest)
        self.pane.jumped.connect(self.jump)
        self.find_bar.changed.connect(self._apply_filter)
        self.find_bar.closed.connect(self._leave_find)
        self.find_bar.text.submitted.connect(self.timeline.pick_next)
        self.timeline.picked.connect(self._show_details)
        self.timeline.rows.synced.connect(self._count_matches)
        self.composer.sent.connect(self._send)

    def _refresh(self) -> None:
        session = self.session
        if not self.feed.is_ready:
            return
        if self.feed.error or not (session.header or session.rows):
            cause = self.feed.error or tr("Its journal is empty.")
            self.placeholder.show_message("warning", tr("This session can't be opened"), str(cause))
            self._stack.setCurrentWidget(self.placeholder)
            self._actions.follow(None)
            return
        self._stack.setCurrentWidget(self._content)
        self._actions.follow(session)
        self.header.show_session(session, stopping=session.id in self._sessions.stopping)
        self.gauges.show_session(session)
        self.banner.show_session(session)
        self.composer.show_session(session)
        for part in (self.gauges, self.composer):
            part.setHidden(is_read_only(session))
        if self.timeline.rows.session is session:
            self.timeline.rows.sync()
        else:
            self._apply_filter()
        self._show_details()

    def _apply_filter(self) -> None:
        kept = self.timeline.selected_position()
        self.timeline.rows.show(self.session, self.find_bar.row_filter())
        if kept is not None:
            self.timeline.pick(kept)
        self._show_details()

    def _count_matches(self) -> None:
        rows = self.timeline.rows
        found = "" if rows.row_filter.is_open else tr("{count} found", count=rows.rowCount())
        self.find_bar.count.setText(found)

    def _leave_find(self) -> None:
        if self.feed.is_ready:
            self.timeline.setFocus()

    def _show_details(self) -> None:
        row = self.timeline.selected()
        call = row if isinstance(row, Call) else None
        self.timeline.link_to(call)
        self.strip.draw(self.feed.overview, call)
        if not self.side.is_inspecting:
            row_filter = self.timeline.rows.row_filter if row else None
            self.pane.show_row(row or self._default_detail_row(), self.feed.overview, row_filter)
        elif log := self.session.model_log:
            position = self.timeline.selected_position()
            self.side.inspector.follow(
                log, log.call_at(row, sys.maxsize if position is None else position)
            )

    def _inspect_latest(self) -> None:
        self.timeline.follow()
        self.side.inspect()

    def _default_detail_row(self) -> Row | None:
        """The pane's row while none is selected: a failure, a long answer or the last call."""
        last = self.session.rows[-1] if self.session.rows else None
        if isinstance(last, Ending) and (last.record.problem or is_truncated(last.record.answer)):
            return last
        return self.feed.overview.calls[-1] if self.feed.overview.calls else None

    def _show_loop(self) -> None:
        loop = self.session.banner
        if loop and (position := self.feed.overview.position_of(loop.first)) is not None:
            self.jump(position)

    def _change_limit(self, name: str) -> None:
        self._sessions.spawn(self._sessions.change_limits(self.session, name))

    def _send(self, text: str) -> None:
        async def deliver(session: Session) -> None:
            delivered = False
            try:
                delivered = await self._sessions.message(session, text)
            finally:
                if not delivered:
                    self.composer.restore_draft(session.id, text)

        self.timeline.follow()
        self._sessions.spawn(deliver(self.session))


class Placeholder(QWidget):
    """Shown in place of a session while it opens, or if it can't be opened."""

    def __init__(self) -> None:
        super().__init__()
        self._icon = IconLabel(36)
        self._title = Label(kind="title")
        self.text = Label(tone="muted", wrap=True, selectable=True)
        for label in (self._title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        icon = row(STRETCH, self._icon, STRETCH)
        self.setLayout(
            column(STRETCH, icon, self._title, self.text, STRETCH, margins=(80, 0, 80, 40))
        )

    def show_message(self, icon: str, title: str, text: str = "") -> None:
        self._icon.set(icon, "muted")
        self._title.setText(title)
        self.text.setText(display.visible(text))
