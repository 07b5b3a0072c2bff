"""Hiding keys in what an agent's process says of a failure: some servers quote the key."""

from collections.abc import Iterable

from mihari.render.masking import MASK, Masker

_SHORTEST = 8
"""A shorter value would be found by chance."""


class Secrets:
    """Masks keys, and `suspects` that may hold one, as a server's address does."""

    def __init__(self, keys: Iterable[str], suspects: Iterable[str] = ()) -> None:
        self.keys = set(keys)
        self._named: set[str] = set()
        self.add(*suspects)

    def add(self, *suspects: str) -> None:
        named = self._named = self._named | {each for each in suspects if len(each) >= _SHORTEST}
        self._masker = Masker(self.keys | named)
        self._openings = {each[:size] for each in named for size in range(1, len(each))}

    def hidden_in(self, text: str) -> str:
        """The text may have been cut short, in the middle of a key."""
        text, opening = self.split(text)
        return text + (MASK if len(opening) >= _SHORTEST else opening)

    def split(self, text: str) -> tuple[str, str]:
        """The masked text and, apart from it, an end that may be the beginning of a key."""
        text = self._masker.known(text)
        opening = max(filter(text.endswith, self._openings), key=len, default="")
        return text.removesuffix(opening), opening
