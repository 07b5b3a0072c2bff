"""Groups failures that differ only in what they echo of the call."""

import re
from collections import deque

from mihari.guard.loops.fingerprints import without_particulars
from mihari.guard.loops.tally import Tally

_REMEMBERED = 24
_MAX_ECHO = 4000
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")  # Japanese has no spaces, so it goes by character
_SENTENCE_END = re.compile(r"[.?!] |。")


class Failure:
    """One way of failing."""

    def __init__(self, tool: str, values: list[str], text: str) -> None:
        self.tool = tool
        self.tally = Tally()
        self.iteration: int | None = None  # of its latest call
        self._about_tool = tool.lower() in text and ("tool" in text or "ツール" in text)
        self._words = _WORD.findall(without_particulars(_without_suggestions(text, values)))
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


def takes_up(missed: set[str], values: list[str]) -> bool:
    """Is one of these values something that just missed, or a path that ends in it?"""
    return any(value in missed or value.rpartition("/")[2] in missed for value in values)


def _without_suggestions(text: str, values: list[str]) -> str:
    """A one-line failure ends with the sentence that quotes the request."""
    request = max(values, key=len, default="")
    start = text.find(request)
    if not request or start < 0 or "\n" in text:
        return text
    end = _SENTENCE_END.search(text, start + len(request))
    return text[: end.start()] if end else text
