"""The warning above a session that loops, is damaged, is read-only or ran unsupervised."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame

from mihari.history.strands_sessions import is_read_only
from mihari.render import display
from mihari.session.state import Banner, Session
from mihari.ui.session.actions import SessionActions
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import IconLabel, action_button, button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import Label
from mihari.words import tr


class WarningBanner(QFrame):
    hint_wanted = Signal()
    calls_wanted = Signal()

    def __init__(self, actions: SessionActions) -> None:
        super().__init__()
        self.setProperty("kind", "note")
        self._icon = IconLabel(18)
        self.text = Label(wrap=True, selectable=True)
        self.show_calls = button(tr("Show the Calls"), self.calls_wanted.emit)
        self.hint = button(tr("Send a Hint"), self.hint_wanted.emit)
        self.not_a_loop = action_button(actions.not_a_loop)
        self.stop = button(tr("Stop"), actions.stop.trigger, kind="danger", icon="stop")
        buttons = row(self.show_calls, self.hint, self.not_a_loop, self.stop, STRETCH, spacing=6)
        self._buttons = buttons
        self._words_and_buttons = column(self.text, buttons, spacing=4)
        self._words_and_buttons.setStretch(0, 1)
        self.setLayout(
            row(
                self._icon,
                self._words_and_buttons,
                spacing=10,
                margins=(12, 4, 12, 4),
            )
        )
        self.hide()

    def add_button(self, action: QAction, tip: str) -> None:
        """Add a button for an action, after Send a Hint."""
        offered = action_button(action, icon="branch")
        offered.setToolTip(tip)
        self._buttons.insertWidget(self._buttons.indexOf(self.hint) + 1, offered)
        self.setTabOrder(self.hint, offered)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Side by side where there is room, which leaves the timeline more height."""
        room = self.width() - self._buttons.sizeHint().width()
        is_wide = room > self.fontMetrics().height() * 17
        ways = QBoxLayout.Direction
        self._words_and_buttons.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)

    def show_session(self, session: Session) -> None:
        loop = session.banner
        self.text.setText(_about_loop(loop) if loop else _other_warning(session))
        halted = loop is not None and loop.step == 3
        tone = "danger" if halted else "warning"
        theme.restyle(self, tone=tone)
        self._icon.set("halted" if halted else "warning", tone)
        self.show_calls.setVisible(bool(loop and loop.first))
        self.hint.setVisible(loop is not None and not is_read_only(session))
        self.stop.setVisible(loop is not None and session.live)
        self.setVisible(bool(self.text.text()))
        self._arrange()


def _about_loop(loop: Banner) -> str:
    why = display.one_line(str(loop.why), 400)
    if loop.step == 3:
        return tr("{why} The agent was still stuck, so Mihari halted it.", why=why)
    return tr("{why} The agent was told to change course.", why=why) if loop.step == 2 else why


def _other_warning(session: Session) -> str:
    if is_read_only(session):
        return tr("Strands stored this session without Mihari. It can only be read.")
    if session.damaged:
        return tr("Part of this session's journal is damaged. What could be read is shown.")
    if session.unsupervised:
        return tr("No agent was seen in this program, so it ran unsupervised.")
    return ""
