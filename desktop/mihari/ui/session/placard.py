"""Stands where a session would, while it opens or if it can't."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mihari.render import display
from mihari.ui.widgets.controls import STRETCH, Sign, column, row
from mihari.ui.widgets.text import Label


class Placard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._sign = Sign(36)
        self._title = Label(kind="title")
        self.text = Label(tone="muted", wrap=True, selectable=True)
        for label in (self._title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        sign = row(STRETCH, self._sign, STRETCH)
        self.setLayout(
            column(STRETCH, sign, self._title, self.text, STRETCH, margins=(80, 0, 80, 40))
        )

    def say(self, sign: str, title: str, text: str = "") -> None:
        self._sign.set(sign, "muted")
        self._title.setText(title)
        self.text.setText(display.visible(text))
