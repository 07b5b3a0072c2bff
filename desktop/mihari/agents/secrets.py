"""Hiding keys in what an agent's process says of a failure: some servers quote the key."""

from collections.abc import Iterable, Mapping

from mihari.session.masking import MASK, Masker

_SHORTEST = 8
"""A shorter value would be found by chance."""


class Secrets:
    """The variables whose names mark them as keys, and what a definition `named` as one."""

    def __init__(self, variables: Mapping[str, str], named: Iterable[str] = ()) -> None:
        keys = {each for each in named if len(each) >= _SHORTEST}
        self._masker = Masker(variables, [{"secret": each} for each in keys])
        self._openings = {each[:size] for each in keys for size in range(1, len(each))}

    def hidden_in(self, text: str) -> str:
        """The text may have been cut short, in the middle of a key."""
        text, opening = self.split(text)
        return text + (MASK if len(opening) >= _SHORTEST else opening)

    def split(self, text: str) -> tuple[str, str]:
        """The masked text and, apart from it, an end that may be the beginning of a key."""
        text = self._masker.known(text)
        opening = max(filter(text.endswith, self._openings), key=len, default="")
        return text.removesuffix(opening), opening
