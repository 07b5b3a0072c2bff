"""A column of cards that may be long."""

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from mihari.ui.widgets.controls import column, tab_through

Key = TypeVar("Key", bound=Hashable)
_AT_A_TIME = 3
_PIXELS_AHEAD = 1500


class CardList(QWidget, Generic[Key]):
    """Makes its cards a few at a time, as the reader comes near them."""

    grew = Signal()

    def __init__(self, make: Callable[[Key], QWidget], spacing: int) -> None:
        super().__init__()
        self._make = make
        self._cards: dict[Key, QWidget] = {}
        self._keys: dict[Key, None] = {}
        self._column = column(spacing=spacing)
        self.setLayout(self._column)
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._add_some)

    def show_cards(self, keys: Iterable[Key]) -> None:
        """Cards that stay are left as they are, so the reader keeps their place."""
        self._keys = dict.fromkeys(keys)
        for key in self._cards.keys() - self._keys:
            card = self._cards.pop(key)
            self._column.removeWidget(card)
            card.hide()
            card.deleteLater()  # Not at once: one of its buttons may be why we are here.
        self._add_some()

    def paintEvent(self, event: QPaintEvent) -> None:
        is_near_end = event.rect().bottom() + _PIXELS_AHEAD > self.height()
        if is_near_end and len(self._cards) < len(self._keys):
            self._timer.start()

    def _add_some(self) -> None:
        missing = [(at, key) for at, key in enumerate(self._keys) if key not in self._cards]
        for at, key in missing[:_AT_A_TIME]:
            self._cards[key] = self._make(key)
            self._column.insertWidget(at, self._cards[key])
        tab_through(self._column)
        self.update()
        self.grew.emit()
