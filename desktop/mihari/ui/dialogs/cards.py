"""Cards that show the parts of a question or a rule, and a list for many cards."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from mihari.render.display import one_line
from mihari.render.parts import Part
from mihari.render.question import Presentation
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import IconLabel, button
from mihari.ui.widgets.layout import STRETCH, Item, column, row, tab_through
from mihari.ui.widgets.text_view import TextBlock, text_view
from mihari.words import tr

_MOST_FIELDS = 24
_LONGEST_TITLE = 60
_LONGEST_PREVIEW = 280
Key = TypeVar("Key", bound=Hashable)
_AT_A_TIME = 3
_PIXELS_AHEAD = 1500


def framed(*items: Item, kind: str = "card", tone: str = "", padding: int = 10) -> QFrame:
    frame = QFrame()
    frame.setProperty("kind", kind)
    frame.setProperty("tone", tone)
    frame.setLayout(column(*items, margins=(12, padding, 12, padding)))
    return frame


def note(text: str, tone: str = "warning", icon: str = "warning") -> QFrame:
    line = row(column(IconLabel(16, icon, tone), STRETCH), text_view(text))
    return framed(line, kind="note", tone=tone)


def question_cards(shown: Presentation, *, context_first: bool = False) -> list[QWidget]:
    parts = part_cards(shown.parts)
    context: list[QWidget] = [_ContextCard(part) for part in shown.context]
    return [*map(note, shown.warnings), *(context + parts if context_first else parts + context)]


def part_cards(parts: list[Part]) -> list[QWidget]:
    cards: list[QWidget] = []
    for are_fields, group in itertools.groupby(parts, key=lambda part: part.kind == "value"):
        alike = list(group)
        cards += [_fields(alike)] if are_fields else map(_card, alike)
    return cards


def _caption(text: str) -> TextBlock:
    return TextBlock(one_line(text, 5000), theme.font(0.95, bold=True), color="muted")


def _card(part: Part) -> QWidget:
    font = None if part.kind == "prose" else theme.mono_font()
    inside = [text_view(part.text, font, syntax=part.kind)] if part.text else []
    if part.note:
        inside.append(TextBlock(one_line(part.note, 5000), theme.font(0.95), color="muted"))
        if part.kind == "diff" or part.text.count("\n") > 5:
            inside.reverse()
    card = QWidget()
    card.setLayout(column(_caption(part.title), framed(*inside), spacing=5))
    return card


def _fields(parts: list[Part]) -> QWidget:
    if len(parts) > _MOST_FIELDS or any(len(part.title) > _LONGEST_TITLE for part in parts):
        text = "\n".join(f"{part.title}: " + part.text.replace("\n", "\n    ") for part in parts)
        return framed(text_view(text, theme.mono_font()))
    names = [_caption(part.title) for part in parts]
    widest = max(name.fontMetrics().horizontalAdvance(name.toPlainText()) for name in names)
    lines = []
    for name, part in zip(names, parts, strict=True):
        name.setFixedWidth(min(max(widest + 4, 80), 190))
        lines.append(row(name, text_view(part.text, theme.mono_font()), spacing=12))
    return framed(*lines)


class _ContextCard(QWidget):
    """Shows background to a question. Long text is cut short, with a button for the rest."""

    def __init__(self, part: Part) -> None:
        super().__init__()
        self._text = part.text
        self._preview = TextBlock(one_line(part.text, _LONGEST_PREVIEW))
        self._more = button(tr("Show all"), self._unfold, kind="flat", icon="chevron-down")
        self._column = column(_caption(part.title), self._preview, spacing=3)
        self.setLayout(self._column)
        if len(part.text) > _LONGEST_PREVIEW or part.text.count("\n") > 5:
            self._column.addLayout(row(self._more, STRETCH))
        else:
            self._preview.show_text(part.text)

    def _unfold(self) -> None:
        self._preview.hide()
        self._more.hide()
        self._column.addWidget(text_view(self._text))


class RecentCalls(QWidget):
    """The calls just before a question, with the beginning of each result until it is unfolded."""

    def __init__(self, calls: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._calls = calls
        self._text = TextBlock(self._listed(in_brief=True), theme.mono_font(), syntax="calls")
        self._more = button(tr("Show all"), self._unfold, kind="flat", icon="chevron-down")
        caption = _caption(tr("Latest calls"))
        top = row(caption, self._more)
        top.setAlignment(caption, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(column(top, framed(self._text), spacing=3))
        self._more.setHidden(self._listed(in_brief=True) == self._listed(in_brief=False))

    def _listed(self, *, in_brief: bool) -> str:
        lines = []
        for call, result in self._calls:
            shown = result.split("\n") if result else []
            if in_brief:  # The end of a result often says what went wrong.
                ends = shown if len(shown) < 3 else [shown[0], f"… {shown[-1]}"]
                shown = [one_line(each, 70) for each in ends]
            lines += [call, *(f"    {each}" for each in shown)]
        return "\n".join(lines)

    def _unfold(self) -> None:
        self._more.hide()
        self._text.show_text(self._listed(in_brief=False))


class CardList(QWidget, Generic[Key]):
    """A column that makes its cards a few at a time, as the reader scrolls near them."""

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
        """Show a card for each key. Existing cards are kept, so the reader keeps their place."""
        self._keys = dict.fromkeys(keys)
        for key in self._cards.keys() - self._keys:
            card = self._cards.pop(key)
            self._column.removeWidget(card)
            card.hide()
            card.deleteLater()  # One of its buttons may be handling a click.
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
