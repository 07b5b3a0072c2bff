"""Putting text into Markdown so that it stays text, with its keys masked."""

import functools
import re
import string
from typing import Any

from mihari.session import display
from mihari.session.masking import Masker
from mihari.words import tr

_LONGEST = 50_000
_IN_A_KEY = string.ascii_letters + string.digits + "-_.~+/=:%!$*"


class Quoter:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._masked = functools.lru_cache(256)(masker.text)  # Names and results come again.

    def span(self, text: object) -> str:
        """Within a line."""
        shown = display.one_line(self._masked(_start_of(str(text))), 300)
        ticks = _ticks(shown, 1)
        return f"{ticks} {shown} {ticks}" if "`" in shown or not shown else f"`{shown}`"

    def block(self, text: str, language: str = "text") -> str:
        start = _start_of(text)
        shown = display.visible(self._masked(start).replace("\r\n", "\n")).strip("\n")
        fence = _ticks(shown, 3)
        block = f"{fence}{language}\n{shown}\n{fence}"
        if left_out := len(text) - len(start):
            block += "\n\n" + tr("{count} more characters are left out.", count=f"{left_out:,}")
        return block

    def value(self, value: Any) -> str:
        try:
            return self.block(display.as_text(self._masker.value(value), indent=2), "json")
        except RecursionError:
            return tr("This value is nested too deeply to show.")


def _start_of(text: str) -> str:
    """Never ends in half of a key, which would not be recognised."""
    return text if len(text) <= _LONGEST else text[:_LONGEST].rstrip(_IN_A_KEY)


def _ticks(text: str, fewest: int) -> str:
    """More backticks than the text has in a row, so that it can't close them."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
