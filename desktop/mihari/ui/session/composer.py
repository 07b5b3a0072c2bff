"""The message box."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from mihari.session.state import Session
from mihari.supervisor.prepare import takes_prompt
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import row
from mihari.ui.widgets.text import TextEdit, is_writing
from mihari.words import tr

_MOST_LINES = 6


class Composer(QWidget):
    """Keeps a draft for each session, until it has been delivered."""

    sent = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._drafts: dict[str, str] = {}
        self._session_id = ""
        self._hinting = False
        self._chat_turn = ""
        """The id of the plain `input` that the next message answers."""
        self.box = TextEdit(enter_submits=True)
        self.box.setAccessibleName(tr("Message"))
        self.box.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.send = button(tr("Send"), lambda: self._send(even_empty=True), icon="send")
        layout = row(self.box, self.send, margins=(20, 6, 20, 6))
        layout.setAlignment(self.send, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(layout)
        self.box.submitted.connect(self._send)
        self.box.textChanged.connect(self._fit)
        theme.changed.connect(self._fit)
        self._fit()

    def show_session(self, session: Session) -> None:
        if session.id != self._session_id:
            self._drafts[self._session_id] = self.box.text()
            self._session_id, self._hinting = session.id, False
            self.box.setPlainText(self._drafts.pop(session.id, ""))
        self.setEnabled(bool(session.header) and (session.live or takes_prompt(session.agent)))
        chat = session.chat_turn if session.live else None
        before, self._chat_turn = self._chat_turn, chat.id if chat else ""
        if self._chat_turn != before:
            self._fit()
            if chat and not is_writing(self.window()):
                self.box.setFocus()
        if not self._hinting:
            self._set_placeholder(_placeholder_for(session))

    def ask_for_hint(self) -> None:
        self._hinting = True
        self._set_placeholder(tr("Tell the agent what to try instead…"))
        self.box.setFocus()

    def restore_draft(self, session_id: str, text: str) -> None:
        """Put back a message that could not be delivered."""
        if session_id == self._session_id:
            self.box.setPlainText(f"{text}\n{self.box.text()}".rstrip())
        else:
            self._drafts[session_id] = f"{text}\n{self._drafts.get(session_id, '')}".rstrip()

    def _set_placeholder(self, text: str) -> None:
        if text != self.box.placeholderText():
            self.box.setPlaceholderText(text)
            self.box.viewport().update()  # Qt doesn't, while the box is empty.

    def _send(self, *, even_empty: bool = False) -> None:
        """An empty line, as for "Press Enter", takes the button: a second Enter may be a stray."""
        if (text := self.box.text()).strip() or (even_empty and self._chat_turn):
            self._hinting = False
            self.box.clear()
            self.sent.emit(text)

    def _fit(self) -> None:
        lines = min(max(int(self.box.document().size().height()), 1), _MOST_LINES)
        self.box.setFixedHeight(lines * QFontMetrics(theme.font()).lineSpacing() + 13)
        self.send.setEnabled(bool(self._chat_turn) or not self.box.document().isEmpty())


def _placeholder_for(session: Session) -> str:
    if session.live and session.chat_turn:
        return tr("The program waits for your reply…")
    if session.live:
        return tr("Message the agent. It reads this before its next step.")
    if not takes_prompt(session.agent):
        return tr("This script takes no prompt.")
    if session.questions:
        return tr("A new prompt withdraws the question that waits.")
    return tr("Give the agent its next prompt…")
