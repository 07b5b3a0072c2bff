"""What the loop guard remembers, in bounded space."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_RELATED = 12


class Recent(OrderedDict[K, V]):
    def __init__(self, size: int = 1024) -> None:
        super().__init__()
        self._size = size

    def keep(self, key: K, value: V) -> V:
        self[key] = value
        self.move_to_end(key)
        if len(self) > self._size:
            self.popitem(last=False)
        return value


class Tally:
    """Counts calls that are alike, in all and in the current stretch without progress."""

    __slots__ = ("_in_stretch", "_stretch", "attempts", "ids", "total")

    def __init__(self) -> None:
        self.total = 0
        self.attempts = 0
        self.ids: tuple[str, ...] = ()  # the first, then the latest
        self._stretch = -1
        self._in_stretch = 0

    def add(self, call_id: str, stretch: int, attempt: bool = True) -> None:
        self.total += 1
        self.attempts += attempt
        self._in_stretch = self.within(stretch) + attempt
        self._stretch = stretch
        self.ids = (*self.ids[:1], *self.ids[1:][1 - _RELATED :], call_id)

    def within(self, stretch: int) -> int:
        """How many attempts fell in this stretch of calls without progress."""
        return self._in_stretch if stretch == self._stretch else 0
