"""When two calls, two results or two failures count as the same."""

import re
from collections import deque
from contextlib import suppress
from typing import Any

from mihari.guard.loops.memory import Tally

_EDGE = 1000  # characters read closely at each end of a text
_SAMPLE = 250_000  # characters hashed between the ends
_MAX_VALUES = 200  # argument values read closely

_CLOCK = re.compile(
    r"\d(?:\d{3}[-/]\d\d[-/]\d\d[t ]\d\d?:\d\d(?::\d\d)?"
    r"|\d?:\d\d:\d\d|\d?時\d\d?分\d\d?秒)[.,]?\d*"
)
_LABELLED = re.compile(
    r"(?:request[ _-]?id|req(?:[ _-]?id)?|trace[ _-]?id|correlation[ _-]?id|リクエスト ?id"
    r"|timestamp|ts(?<![a-z]ts)|time(?=\"?[:=])|elapsed\w*|took|latency\w*|duration\w*)"
    r"[\"' :：=#_-]{1,5}(?:[\w.-]{0,40}\d[\w.-]*|[a-f]{6,}\b)"
    r"|in \d+\.\d+ ?m?s|at 0x[0-9a-f]{6,}|_at\W{1,4}1\d{9}[\d.]*|\(\d+\.\d+ ?m?s(?:ec)?\)"
)
_SERIAL = re.compile(r"\b[0-9a-f]{8}[0-9a-f-]*\b|(?:attempt|retry|try) #?\d+|\d+ ?回目")
_DETAILS = re.compile(
    r"\b(?:line|col|column|char|character|position|offset) \d+|/tmp\w+|\d{5,}|\d+ ?行目"
)

_REMEMBERED = 24
_MAX_ECHO = 4000
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")  # Japanese has no spaces, so it goes by character
_SENTENCE_END = re.compile(r"[.?!] |。")


def ends(text: str, edge: int = _EDGE) -> str:
    return text if len(text) <= 2 * edge else f"{text[:edge]}\n{text[-edge:]}"


def normalized(result: str) -> str:
    """The ends of a result, in lower case, without timestamps and request ids."""
    text = ends(result).lower().strip()
    masked = _LABELLED.sub("~", _CLOCK.sub("~", text))
    # Where the time is the whole answer, it is information.
    return text if len(masked) <= 2 else masked


def without_serials(failure: str) -> str:
    """A failure's text without long ids and the attempt's number."""
    return _SERIAL.sub("~", failure)


def without_details(failure: str) -> str:
    """Where in a varied request it failed, and under what number, is not how it failed."""
    return _DETAILS.sub("~", failure)


def middle(text: str) -> int:
    """A hash of what `ends` leaves out."""
    return hash(text[_EDGE : -_EDGE : len(text) // _SAMPLE + 1])


def read_call(tool: str, args: Any) -> tuple[int, list[str]]:
    """A key that ignores key order, letter case and spacing; and the arguments' values."""
    shape: list[object] = [tool]
    values: list[str] = []
    pending = [args]
    while pending and len(shape) < _MAX_VALUES:
        item = pending.pop()
        if isinstance(item, dict):
            names = sorted(item, key=str)
            shape.append(tuple(names))
            pending.extend(item[name] for name in names)
        elif isinstance(item, list | tuple):
            shape.append(len(item))
            pending.extend(item)
        else:
            text = str(item)
            values.append(" ".join(ends(text).lower().split()))
            shape.append((values[-1], middle(text)))
    if pending:
        with suppress(RecursionError):
            shape.append(repr(pending))
    return hash(tuple(shape)), values


class Failure:
    """One way of failing."""

    def __init__(self, tool: str, values: list[str], text: str) -> None:
        self.tool = tool
        self.tally = Tally()
        self.iteration: int | None = None  # of its latest call
        self._about_tool = tool.lower() in text and ("tool" in text or "ツール" in text)
        self._words = _WORD.findall(without_details(_without_suggestions(text, values)))
        self._echo = set(_WORD.findall(" ".join([tool.lower(), *values])[:_MAX_ECHO]))
        self._vocabulary = set(self._words)
        self._own_words = self._vocabulary - self._echo

    def resembles(self, other: "Failure") -> bool:
        # Guessing at a tool's name is guessing at an argument.
        if self.tool != other.tool and not (self._about_tool and other._about_tool):
            return False
        if not self._own_words <= other._vocabulary:
            return False
        echo = self._echo | other._echo
        return self._without(echo) == other._without(echo)

    def _without(self, echo: set[str]) -> list[str]:
        return [word for word in self._words if word not in echo]


class Failures:
    def __init__(self) -> None:
        self._known: deque[Failure] = deque(maxlen=_REMEMBERED)

    def match(self, failure: Failure) -> Failure:
        """The known failure that this is another case of, or else itself."""
        known = next(filter(failure.resembles, self._known), None)
        if known:
            self._known.remove(known)
        self._known.appendleft(known or failure)
        return known or failure

    def forget(self, tool: str) -> None:
        for failure in [known for known in self._known if known.tool == tool]:
            self._known.remove(failure)


def acts_on(missed: set[str], values: list[str]) -> bool:
    """Is one of these values something that just missed, or a path that ends in it?"""
    return any(value in missed or value.rpartition("/")[2] in missed for value in values)


def _without_suggestions(text: str, values: list[str]) -> str:
    """A one-line failure, up to the end of the sentence that quotes the request."""
    request = max(values, key=len, default="")
    start = text.find(request)
    if not request or start < 0 or "\n" in text:
        return text
    end = _SENTENCE_END.search(text, start + len(request))
    return text[: end.start()] if end else text
