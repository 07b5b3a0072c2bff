"""How a request differs from the same agent's last, apart from what was added at its end."""

from dataclasses import dataclass, field

from msgspec import Raw

from mihari.session.messages import read_message, read_tools
from mihari.session.requests import SentRequest

_SHORTEST_CONVERSATION = 3
"""Fewer messages, of which none is sent again, were a request by itself and no history."""


@dataclass(slots=True, eq=False)
class ContextChange:
    """A row of the timeline. Each pair is the value before and after."""

    at: float
    agent: str
    depth: int
    iteration: int
    model: tuple[str, str] | None = None
    system: tuple[str, str] | None = None
    tools: tuple[dict[str, object], dict[str, object]] | None = None
    dropped: list[Raw] = field(default_factory=list)
    replacements: list[Raw] = field(default_factory=list)
    """What stands in the place of those that were dropped, as a summary does."""

    @property
    def is_any(self) -> bool:
        return bool(self.model or self.system or self.tools or self.dropped)

    def compare(self, before: SentRequest, after: SentRequest, *, is_same_turn: bool) -> None:
        if before.system != after.system and before.system_text != after.system_text:
            self.system = before.system_text, after.system_text
        if before.tools != after.tools and read_tools(before.tools) != read_tools(after.tools):
            self.tools = read_tools(before.tools), read_tools(after.tools)
        if "previous_response_id" in after.fields or "conversation" in after.fields:
            return  # The server keeps the history.
        old, new = before.conversation, after.conversation
        dropped, fresh = difference(old, new)
        goes_on = is_same_turn and not self.system and len(old) >= _SHORTEST_CONVERSATION
        if dropped and (len(dropped) < len(old) or goes_on):
            self.dropped = [old[at] for at in dropped]
            last_kept = max(set(range(len(new))) - set(fresh), default=1)
            self.replacements = [new[at] for at in fresh if at < last_kept]


def difference(old: list[Raw], new: list[Raw]) -> tuple[list[int], list[int]]:
    """The places of the messages that only `old` has, and of those that only `new` has."""
    if new[: len(old)] == old:
        return [], list(range(len(old), len(new)))
    gone, fresh = list(range(len(old))), list(range(len(new)))
    # The cheapest test first. What is left may differ only in a mark for the provider's cache.
    for key in (id, bytes, read_message):
        places: dict[object, list[int]] = {}
        for at in gone:
            places.setdefault(key(old[at]), []).append(at)
        fresh = [at for at in fresh if not _take_one(places.get(key(new[at])))]
        gone = sorted(at for left in places.values() for at in left)
        if not gone:
            break
    return gone, fresh


def _take_one(places: list[int] | None) -> bool:
    if places:
        places.pop()
        return True
    return False
