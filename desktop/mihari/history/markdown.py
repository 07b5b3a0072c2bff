"""Putting text into Markdown so that it stays text, with its keys masked."""

import functools
import re
from typing import Any

from mihari.session import display
from mihari.session.masking import Masker
from mihari.words import tr

_LONGEST = 50_000
_LONGEST_KEY = 4000


class Quoter:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._masked = functools.lru_cache(256)(masker.text)  # Names and results come again.

    def span(self, text: object) -> str:
        """Within a line."""
        shown = display.one_line(self._masked_start(str(text)), 300)
        ticks = _ticks(shown, 1)
        return f"{ticks} {shown} {ticks}" if "`" in shown or not shown else f"`{shown}`"

    def block(self, text: str, language: str = "text") -> str:
        shown = display.visible(self._masked_start(text).replace("\r\n", "\n")).strip("\n")
        fence = _ticks(shown, 3)
        block = f"{fence}{language}\n{shown}\n{fence}"
        if (left_out := len(text) - _LONGEST) > 0:
            block += "\n\n" + tr("{count} more characters are left out.", count=f"{left_out:,}")
        return block

    def value(self, value: Any) -> str:
        try:
            return self.block(display.as_text(self._masker.value(value), indent=2), "json")
        except RecursionError:
            return tr("This value is nested too deeply to show.")

    def _masked_start(self, text: str) -> str:
        """Masked before it is cut, since half of a key would not be recognised."""
        read = text[: _LONGEST + _LONGEST_KEY]
        masked = self._masked(read)
        return masked[: _LONGEST - len(read)] if len(read) > _LONGEST else masked


def _ticks(text: str, fewest: int) -> str:
    """More backticks than the text has in a row, so that it can't close them."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
