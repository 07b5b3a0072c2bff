"""A session's name and status, and the buttons that apply to it now."""

import os
import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSizePolicy, QWidget

from mihari.render import display
from mihari.render.coverage import coverage_line, python_choice
from mihari.session.activity import Activity, activity_of
from mihari.session.state import Session
from mihari.ui.session.actions import SessionActions
from mihari.ui.widgets import icons, theme
from mihari.ui.widgets.controls import IconLabel, action_button, button, icon_button
from mihari.ui.widgets.layout import column, row
from mihari.ui.widgets.text import ElidedLabel, Label
from mihari.words import tr

_AT_THE_END = Qt.TextElideMode.ElideRight


class Header(QWidget):
    def __init__(self, actions: SessionActions) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.title = ElidedLabel(kind="title", cut=_AT_THE_END)
        self._icon = IconLabel(16)
        self.status = Label(kind="heading")
        self.source = ElidedLabel(tone="muted", cut=_AT_THE_END)
        self.coverage = ElidedLabel(tone="muted", kind="small", cut=_AT_THE_END)
        self.activity = Label()
        self._activity: Activity | None = None
        self._clock = QTimer(self, singleShot=True, interval=250)
        self._clock.timeout.connect(self._show_activity)
        self.find_button = icon_button("search", tr("Find in this session"))
        self.answer = action_button(actions.answer, kind="primary", icon="question")
        self.go_on = action_button(actions.go_on, kind="primary", icon="play")
        self.run_again = action_button(actions.run_again, icon="repeat")
        self.pause = action_button(actions.pause, icon="pause")
        self.resume = action_button(actions.resume, kind="primary", icon="play")
        # It keeps its place when there is nothing to stop, so a second click starts nothing.
        self.stop = button(actions.stop.text(), actions.stop.trigger, kind="danger", icon="stop")
        actions.stop.enabledChanged.connect(self.stop.setEnabled)
        self.stop.setEnabled(actions.stop.isEnabled())
        self.kill = action_button(actions.kill, kind="danger", icon="close")
        state = row(self._icon, self.status, 4, self.activity, 4, self.source, spacing=5)
        state.setStretchFactor(self.source, 1)
        layout = row(
            self.title,
            self.find_button,
            *(self.answer, self.go_on, self.run_again, self.pause, self.resume),
            *(self.kill, self.stop),
        )
        layout.setStretch(0, 1)
        self.setLayout(column(layout, state, self.coverage, spacing=2))

    def show_session(self, session: Session, *, stopping: bool) -> None:
        agent, icon = session.agent, icons.STATUS[session.status]
        self.title.set_text(display.title_of(session.title, session.prompt, agent.name))
        self._icon.set(*icon)
        status = display.status_of(session.status, session.reason, session.questions)
        self.status.setText(tr("Stopping…") if stopping and session.live else status)
        theme.restyle(self.status, tone=icon.tone)
        self._activity = None if stopping else activity_of(session)
        self._show_activity()
        is_demo = agent.spec.startswith("demo:")
        where = (
            [tr("Demo on a scripted model")] if is_demo else [session.model, _short(agent.folder)]
        )
        python = python_choice(agent) if agent.python_from and not is_demo else ""
        facts = [agent.name, *where, session.id, python and f"Python: {python}"]
        self.source.set_text(" · ".join(filter(None, facts)))
        self.coverage.set_text(coverage_line(session))

    def _show_activity(self) -> None:
        self.activity.setVisible(self._activity is not None)
        if self._activity:
            what = display.one_line(str(self._activity.what), 40)
            self.activity.setText(
                f"{what} · {display.clock(max(time.time() - self._activity.since, 0))}"
            )
            self._clock.start()


def _short(folder: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", folder.removeprefix(home)) if folder.startswith(home) else folder
