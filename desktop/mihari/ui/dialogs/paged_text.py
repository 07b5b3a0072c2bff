"""Text of any length. What is too long to lay out at once comes in pages, and says so."""

import re

from PySide6.QtGui import QFont, QGuiApplication
from PySide6.QtWidgets import QWidget

from mihari.ui.dialogs.text_view import TextBlock
from mihari.ui.widgets.controls import button, column, row
from mihari.ui.widgets.text import Label
from mihari.words import tr

_PAGE_CHARACTERS = 8000
_PAGE_OF_LINES = re.compile(r"(?:.*\n?){,300}")


def page_ends(text: str) -> list[int]:
    """At the end of a line, wherever a line ends within the page."""
    ends = [_page_end(text, 0)]
    while ends[-1] < len(text):
        ends.append(_page_end(text, ends[-1]))
    return ends


def first_page(text: str) -> str:
    end = _page_end(text, 0)
    return text if end == len(text) else text[:end].removesuffix("\n")


def _page_end(text: str, start: int) -> int:
    lines = _PAGE_OF_LINES.match(text, start, start + _PAGE_CHARACTERS)
    assert lines
    if lines.end() == len(text):
        return len(text)
    return text.rfind("\n", *lines.span()) + 1 or lines.end()


def text_view(text: str, font: QFont | None = None, *, syntax: str = "") -> QWidget:
    ends = page_ends(text)
    if len(ends) == 1:
        return TextBlock(text, font, syntax=syntax)
    return PagedText(text, ends, TextBlock("", font, syntax=syntax))


class PagedText(QWidget):
    def __init__(self, text: str, ends: list[int], block: TextBlock) -> None:
        super().__init__()
        self._text, self._edges, self._block = text, [0, *ends], block
        self._where = Label(tone="warning", kind="heading", wrap=True)
        self._rest = Label(tone="warning", kind="heading", wrap=True)
        self._previous = button(tr("Previous"), lambda: self._turn_to(self._page - 1), kind="flat")
        self._next = button(tr("Next"), lambda: self._turn_to(self._page + 1), kind="flat")
        self._last = button(tr("Last"), lambda: self._turn_to(len(ends)), kind="flat")
        copy = button(
            tr("Copy all"), lambda: QGuiApplication.clipboard().setText(text), kind="flat"
        )
        bar = row(self._where, self._previous, self._next, self._last, copy, spacing=2)
        bar.setStretch(0, 1)
        self.setLayout(column(bar, block, self._rest))
        self._turn_to(1)

    def _turn_to(self, page: int) -> None:
        self._page, pages = page, len(self._edges) - 1
        start, end = self._edges[page - 1 : page + 1]
        carried_over = "… " if start and self._text[start - 1] != "\n" else ""
        self._block.show_text(carried_over + self._text[start:end].removesuffix("\n"))
        self._where.setText(tr("Long text: page {page} of {pages}", page=page, pages=pages))
        self._rest.setText(tr("It goes on: see Next, above this text."))
        self._rest.setVisible(page < pages)
        self._previous.setEnabled(page > 1)
        self._next.setEnabled(page < pages)
        self._last.setEnabled(page < pages)
