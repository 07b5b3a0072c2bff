"""Long Markdown, in parts that are each quick to lay out and that read right by themselves."""

import re

_HEAVIEST = 20_000
_WEIGHTS = {"\n": 40, "|": 50, "*": 12, "_": 12, "`": 12, "~": 12, "[": 24}
"""What a line, a cell or a change of style costs Qt, beside 1 for a plain character."""
_STEP = 200
_FENCE = re.compile(r"^[ \t]*(`{3,}+(?!.*`)|~{3,})(.*)", re.MULTILINE)
_TABLE_HEAD = re.compile(r"^.+\n(?=.*\|)[ |:]*-[ |:-]*\n", re.MULTILINE)


class Parts:
    def __init__(self, text: str) -> None:
        self.text = text = text.replace("\r\n", "\n")
        self._cuts, weight = [0], 0
        for at in range(0, len(text), _STEP):
            more = _weight(text[at : at + _STEP])
            if weight + more > _HEAVIEST:
                self._cuts.append(_seam(text, self._cuts[-1], at))
                weight = _weight(text[self._cuts[-1] : at])
            weight += more
        self._cuts.append(len(text))

    @property
    def starts(self) -> list[int]:
        return self._cuts[:-1]

    def __getitem__(self, number: int) -> str:
        """One that begins inside a block of code or a table has that block's head again."""
        start, end = self._cuts[number], self._cuts[number + 1]
        before = self.text[:start]
        return (_open_fence(before) or _table_head(before)) + self.text[start:end]


def _weight(text: str) -> int:
    return len(text) + sum(text.count(mark) * weight for mark, weight in _WEIGHTS.items())


def _seam(text: str, start: int, end: int) -> int:
    """After the last paragraph, or else line, or else word, in the second half."""
    for gap in ("\n\n", "\n", " "):
        if (found := text.rfind(gap, (start + end) // 2, end)) >= 0:
            return found + len(gap)
    return end


def _open_fence(text: str) -> str:
    opening = ""
    for fence, language in _FENCE.findall(text):
        if not opening:
            opening = fence
        elif fence.startswith(opening) and not language.strip():
            opening = ""
    return f"{opening[:_STEP]}\n" if opening else ""


def _table_head(text: str) -> str:
    head = _TABLE_HEAD.search(text.rpartition("\n\n")[2])
    return head[0] if head and _weight(head[0]) < _HEAVIEST / 4 else ""
