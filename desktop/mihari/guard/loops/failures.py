"""Groups failures that differ only in what they echo of the call."""

import re
from collections import deque

from mihari.guard.loops.tally import Tally

_REMEMBERED = 24
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")  # Japanese has no spaces, so it goes by character
_SERIAL = re.compile(r"\b[0-9a-f]{8}[0-9a-f-]*\b")


class Failure:
    """One way of failing."""

    def __init__(self, tool: str, words: list[str], echo: set[str]) -> None:
        self.tool = tool
        self.tally = Tally()
        self.iteration: int | None = None  # of its latest call
        self.alarmed = False
        self._words = words
        self._vocabulary = set(words)
        self._echo = echo

    def resembles(self, other: "Failure") -> bool:
        if self._vocabulary - other._vocabulary - self._echo:
            return False
        if self.tool != other.tool and self._words == other._words:
            return False  # two tools that both say "not found" have each missed once
        echo = self._echo | other._echo
        return self._without(echo) == other._without(echo)

    def _without(self, echo: set[str]) -> list[str]:
        return [word for word in self._words if word not in echo]


class Failures:
    def __init__(self) -> None:
        self._known: deque[Failure] = deque(maxlen=_REMEMBERED)

    def match(self, tool: str, values: list[str], text: str) -> Failure:
        """The known failure that this is another case of, or else a new one."""
        echo = set(_WORD.findall(" ".join([tool.lower(), *values])[:4000]))
        failure = Failure(tool, _WORD.findall(_SERIAL.sub("", text)), echo)
        for known in self._known:
            if failure.resembles(known):
                self._known.remove(known)
                failure = known
                break
        self._known.appendleft(failure)
        return failure

    def forget(self, tool: str) -> None:
        for failure in [known for known in self._known if known.tool == tool]:
            self._known.remove(failure)
