"""Calls that belong together, counted in all and since the last progress."""

_RELATED = 12


class Tally:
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
