"""Two texts as a unified diff, in bounded time."""

import difflib
import io

from mihari.session.presentation.parts import all_visible
from mihari.words import tr

_CONTEXT = 3
_MOST_STEPS = 3_000_000


def replacement(before: str, after: str) -> str:
    """All of one, and then all of the other."""
    return _shown([_marked("-", before), _marked("+", after)])


def difference(before: str, after: str) -> str:
    if not before:
        return replacement(before, after)
    old, new = _lines(before), _lines(after)
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    start, spare = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - spare], new[start : len(new) - spare]
    unended = "\\ " + tr("No line break at the end") + "\n"
    pieces = []
    for group in _Matcher(old, new).get_grouped_opcodes(_CONTEXT):
        pieces.append(tr("@@ line {number} @@", number=start + group[0][1] + 1) + "\n")
        for change, old_from, old_to, new_from, new_to in group:
            sign = " " if change == "equal" else "-"
            pieces.append(_marked(sign, "".join(old[old_from:old_to]), unended))
            if change != "equal":
                pieces.append(_marked("+", "".join(new[new_from:new_to]), unended))
    return _shown(pieces)


class _Matcher(difflib.SequenceMatcher[str]):
    """Comparing can take cubic time. Once out of steps, it gives what is left as replaced."""

    b2j: dict[str, list[int]]

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._steps = old, 0

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        if self._steps <= _MOST_STEPS:
            self._steps += sum(1 + len(self.b2j.get(line, ())) for line in self._old[alo:ahi])
        if self._steps > _MOST_STEPS:
            return difflib.Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def _lines(text: str) -> list[str]:
    """Split at newlines alone: `splitlines` would swallow other separators unseen."""
    return io.StringIO(text, newline="\n").readlines()


def _alike(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def _marked(sign: str, lines: str, unended: str = "") -> str:
    """`unended` follows a last line that has no line break."""
    if not lines:
        return ""
    marked = sign + lines.removesuffix("\n").replace("\n", "\n" + sign) + "\n"
    return marked if lines.endswith("\n") else marked + unended


def _shown(pieces: list[str]) -> str:
    return all_visible("".join(pieces).removesuffix("\n"))
