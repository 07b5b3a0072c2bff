"""A request to a model, rebuilt from records that store what repeats only once."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Raw

from mihari.session import messages as reading
from mihari.session import records as r


@dataclass(frozen=True, eq=False)
class SentRequest:
    url: str = ""
    fields: dict[str, Raw] = field(default_factory=dict)
    history: str = ""
    """The field that holds `messages`."""
    messages: list[Raw] = field(default_factory=list)

    def followed_by(self, record: r.RequestSent) -> "SentRequest":
        """The request that a record stores as its difference from this one."""
        same = {name: self.fields[name] for name in record.same if name in self.fields}
        pool = [*self.messages, *record.added]
        if record.spans != ((0, len(pool)),):
            pool = [message for start, end in record.spans for message in pool[start:end]]
        return SentRequest(record.url, same | record.changed, record.history, pool)

    @property
    def body(self) -> dict[str, Raw | list[Raw]]:
        return {**self.fields, **({self.history: self.messages} if self.history else {})}

    @property
    def system(self) -> list[Raw]:
        """The system prompt: a field of its own, or the first messages."""
        own = [self.fields[name] for name in reading.SYSTEM_FIELDS if name in self.fields]
        return own + self.messages[: self._system_messages]

    @property
    def system_text(self) -> str:
        own = [reading.decoded(self.fields[k]) for k in reading.SYSTEM_FIELDS if k in self.fields]
        first = map(reading.read_message, self.messages[: self._system_messages])
        return "\n".join([*map(reading.text_of, own), *(each.text for each in first)])

    @property
    def conversation(self) -> list[Raw]:
        return self.messages[self._system_messages :]

    @property
    def tools(self) -> Raw | None:
        return next((self.fields[k] for k in reading.TOOL_FIELDS if k in self.fields), None)

    @functools.cached_property
    def _system_messages(self) -> int:
        return sum(1 for _ in itertools.takewhile(reading.is_system, self.messages))


def rebuilt(id: str, stored: Mapping[str, r.RequestSent]) -> SentRequest | None:
    """None if a record that it rests on is missing."""
    chain: list[r.RequestSent] = []
    while id in stored and len(chain) <= len(stored):
        chain.append(stored[id])
        id = stored[id].base
    if id or not chain:
        return None
    return functools.reduce(SentRequest.followed_by, reversed(chain), SentRequest())
