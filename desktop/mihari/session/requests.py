"""Rebuilding a request to a model's API from the journal, which stores what repeats only once."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import Raw

from mihari.session import records as r
from mihari.session.journal import Reader
from mihari.words import MihariError


@dataclass(frozen=True)
class SentRequest:
    url: str
    body: dict[str, Raw | list[Raw]]


def request_of_call(folder: Path, number: int) -> SentRequest:
    """What the model was last sent in the session's model call of this number, from 1."""
    stored: dict[str, r.RequestSent] = {}
    calls: dict[str, r.RequestSent | None] = {}
    for record in Reader(folder).read():
        if isinstance(record, r.ModelStarted):
            calls.setdefault(record.id, None)
        elif isinstance(record, r.RequestSent):
            stored[record.id] = calls[record.model_call] = record
    if not 1 <= number <= len(calls):
        raise MihariError(
            "There is no model call {number}. The session has {count}.",
            number=number,
            count=len(calls),
        )
    chain = [list(calls.values())[number - 1]]
    while chain[-1] and chain[-1].base:
        chain.append(stored.pop(chain[-1].base, None))
    if not all(chain):
        raise MihariError("Mihari has no record of what model call {number} sent.", number=number)
    return _rebuilt(list(filter(None, reversed(chain))))


def _rebuilt(chain: list[r.RequestSent]) -> SentRequest:
    fields: dict[str, Raw] = {}
    messages: list[Raw] = []
    for each in chain:
        fields = {name: fields[name] for name in each.same} | each.changed
        messages += each.added
        if each.spans != ((0, len(messages)),):
            messages = [message for start, end in each.spans for message in messages[start:end]]
    last = chain[-1]
    return SentRequest(last.url, {**fields, **({last.history: messages} if last.history else {})})
