"""Notices a streamed reply that repeats itself without end."""

_WINDOW = 24_000  # characters kept
_CHECK_EVERY = 200
_ENDING = 60  # the ending whose earlier appearances give the candidate periods
_CANDIDATES = 8
_ROUNDS = 6
_PROSE_LENGTH = 1500  # repeated prose must go on for this long
_ANY_LENGTH = 20_000  # code, tables and rules repeat for good reasons, so they get longer


class StreamWatch:
    """Watches one model reply."""

    def __init__(self) -> None:
        self._tail = ""
        self._unread = ""
        self._in_code = False
        self._endless = False

    def feed(self, text: str) -> bool:
        """True once the reply repeats without end."""
        self._unread += text
        if len(self._unread) >= _CHECK_EVERY and not self._endless:
            # A fence may be split between deltas, so trailing backticks wait for the rest.
            ready = self._unread.rstrip("`") or self._unread
            self._unread = self._unread[len(ready) :]
            self._in_code ^= ready.count("```") % 2 == 1
            self._tail = (self._tail + ready)[-_WINDOW:]
            self._endless = self._repeats()
        if self._endless:
            self._unread = ""
        return self._endless

    def _repeats(self) -> bool:
        tail = self._tail
        ending = tail[-_ENDING:]
        end = len(tail)
        for _ in range(_CANDIDATES):
            end = tail.rfind(ending, 0, end - 1) + len(ending)
            if end < len(ending):
                break
            unit = tail[end:]
            prose = not self._in_code and _is_prose(unit)
            length = max(_ROUNDS * len(unit), _PROSE_LENGTH if prose else _ANY_LENGTH)
            if length <= len(tail) and tail[-length : -len(unit)] == tail[len(unit) - length :]:
                return True
        return False


def _is_prose(unit: str) -> bool:
    sample = unit[:200]
    return "|" not in sample and 2 * sum(map(str.isalpha, sample)) > len(sample)
