"""Tells the next item of a list that the agent was given from another guess."""

import re
import string
from collections import deque

from mihari.guard.loops.fingerprints import ends

_TEXT_EDGE = 50_000
_RESULTS = 32
_MESSAGES = 8
_MAX_VALUE = 300
_MAX_ARGUMENTS = 8
_MAX_MENTIONS = 20
_PIECES = re.compile(r"([^\w-]+)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_JOINS = frozenset(string.ascii_lowercase + string.digits + "_-")
_PROSE = re.compile(r"[a-z] \0 (?!and |or )[a-z]")  # \0 stands for the item
_NUMBER = re.compile(r"(\D*)(\d{1,18})(\D*)")
_RANGE = re.compile(
    r"(?<![\d.])(?<!\d-)(\d{1,18})[番号]?"
    r"(?: ?(?:[〜～~–-]|\.\.+|から) ?| (?:to|through|thru) )[^\d\s]{0,12}(\d{1,18})(?!-?\d)"
    r"|between \D{0,12}(\d{1,18}) and \D{0,12}(\d{1,18})"
    r"|\b(?:first|all) (\d{1,18})|(?<!\d)(\d{1,18}) ?件"
)
_RANGES = 32


class Lists:
    """The recent messages and results, any of which may hold a list of things to do."""

    def __init__(self) -> None:
        self._messages: deque[str] = deque(maxlen=_MESSAGES)
        self._results: deque[str] = deque(maxlen=_RESULTS)
        self._ranges: deque[range] = deque(maxlen=_RANGES)

    def add_message(self, text: str) -> None:
        self._messages.appendleft(ends(text, _TEXT_EDGE).lower())
        for bounds in _RANGE.findall(self._messages[0]):
            *_, first, last = 1, *map(int, filter(None, bounds))  # a count starts at 1
            self._ranges.append(range(first, last + 1))

    def add_result(self, text: str) -> None:
        self._results.appendleft(ends(text, _TEXT_EDGE).lower())

    def moves_on(self, before: list[str], after: list[str]) -> bool:
        """Does an argument swap one entry of a known text for another of the same text?"""
        changed = [
            (old, new)
            for old, new in zip(before, after, strict=False)
            if old != new and len(old) + len(new) <= 2 * _MAX_VALUE
        ]
        for pair in changed[:_MAX_ARGUMENTS]:
            old, new = _difference(*pair)
            if _DATE.match(old) and _DATE.match(new):  # the calendar is a list that all know
                return True
            if self._share_a_range(old, new):
                return True
            for text in (*self._messages, *self._results):
                if new in text and _is_entry(new, text) and _is_entry(old, text):
                    if text in self._results:  # a list in use outlives the results of its items
                        self._results.remove(text)
                        self._results.appendleft(text)
                    return True
        return False

    def _share_a_range(self, old: str, new: str) -> bool:
        one, other = _NUMBER.fullmatch(old), _NUMBER.fullmatch(new)
        if not (one and other) or one.group(1, 3) != other.group(1, 3):
            return False
        return any(int(one[2]) in span and int(other[2]) in span for span in self._ranges)


def _difference(before: str, after: str) -> tuple[str, str]:
    """What is left of each without the words that both begin and end with."""
    old, new = deque(_PIECES.split(before)), deque(_PIECES.split(after))
    for end in (0, -1):
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    return "".join(old), "".join(new)


def _is_entry(item: str, text: str) -> bool:
    """Does it stand in the text on its own, and not as a plain word inside a sentence?"""
    if not item:
        return False
    start = -1
    for _ in range(_MAX_MENTIONS):
        start = text.find(item, start + 1)
        if start < 0:
            break
        end = start + len(item)
        if text[end : end + 1] in _JOINS:
            continue
        before = text[max(0, start - 2) : start]
        if before[-1:] in _JOINS and before != "\\n":  # JSON's line break separates too
            continue
        setting = f"{before}\0{text[end : end + 5]}"
        if not (item.replace(" ", "").isalpha() and _PROSE.match(setting)):
            return True
    return False
