"""Reading a request's history, and putting back into it what the program never saw.

The program gets a reply without the calls that were refused, and knows nothing of the
supervisor's notes. The model must go on seeing both, so each later request has them restored.
"""

import itertools
import json
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..protocol import Json
from .codecs.base import Codec, Reply, ToolResult, ToolUse

_REMEMBERED = 4096
_UNIQUE_ID_LENGTH = 12
"""Some servers number their calls afresh in each reply."""


@dataclass
class Round:
    """One request to the provider. There are several if every call of a reply is refused."""

    notes: list[str]
    reply: Reply
    uses: list[ToolUse]
    refusals: dict[int, str] = field(default_factory=dict)
    """By the call's place in `uses`."""
    edits: dict[int, Json] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    """For the model, after the results."""

    @property
    def is_changed(self) -> bool:
        return bool(self.refusals or self.edits)

    @property
    def is_all_refused(self) -> bool:
        return bool(self.uses) and len(self.refusals) == len(self.uses)

    def passed_on(self) -> list[ToolUse]:
        """The calls as the program gets them."""
        return [
            ToolUse(use.id, use.name, self.edits.get(at, use.args), use.block)
            for at, use in enumerate(self.uses)
            if at not in self.refusals
        ]

    def answers(self, codec: Codec, given: list[Json]) -> list[Json]:
        """The program's parts after this reply, with the refusals among its results, in order."""
        results = iter([part for part in given if codec.result_in(part)])
        parts: list[Json] = []
        for at, use in enumerate(self.uses):
            refusal = self.refusals.get(at)
            parts += [codec.refusal(use, refusal)] if refusal else itertools.islice(results, 1)
        parts += [*results, *(part for part in given if not codec.result_in(part))]
        for remark in self.remarks:
            parts = codec.with_note(parts, remark)
        return parts


@dataclass(eq=False)
class _Remembered:
    rounds: list[Round]
    before: int
    """A hash of all that came before it, so that it is never put into another conversation."""
    ids: list[str]


_by_gist: OrderedDict[str, list[_Remembered]] = OrderedDict()
"""Also by the ids of the calls that were passed on, and of the first reply."""


def key_of(use: ToolUse) -> str:
    """What a call asks for. Its id may be missing or repeated, and a program may replace it."""
    return json.dumps([use.name, use.args], sort_keys=True)


def _gist(uses: list[ToolUse], text: str) -> str:
    return key_of(uses[0]) if uses else "".join(text.split())


def uses_in(codec: Codec, messages: Iterable[Json]) -> list[ToolUse]:
    return [use for message in messages for use in codec.uses_in(message)]


def text_in(codec: Codec, messages: Iterable[Json]) -> str:
    return "".join(map(codec.text_in, messages))


def _groups(codec: Codec, messages: Iterable[Json]) -> Iterator[tuple[bool, list[Json]]]:
    return (
        (is_models, list(run)) for is_models, run in itertools.groupby(messages, codec.is_models)
    )


def _parts_of(codec: Codec, messages: list[Json]) -> list[Json]:
    return [part for message in messages for part in codec.parts_of(message)]


def _hash_with(before: int, codec: Codec, is_models: bool, group: list[Json]) -> int:
    """By what the messages say, since a program may reshape them or move a mark for a cache."""
    if is_models:
        return hash((before, _gist(uses_in(codec, group), text_in(codec, group))))
    results = filter(None, map(codec.result_in, _parts_of(codec, group)))
    return hash((before, text_in(codec, group), *(each.text for each in results)))


def latest_results(codec: Codec, messages: list[Json]) -> list[tuple[ToolResult, ToolUse | None]]:
    """The results since the model's latest reply, each with its call if the history has that."""
    groups = [run[::-1] for _, run in itertools.islice(_groups(codec, reversed(messages)), 2)]
    if not groups or codec.is_models(groups[0][0]):
        return []
    uses = uses_in(codec, groups[1]) if groups[1:] else []
    results = filter(None, map(codec.result_in, _parts_of(codec, groups[0])))
    by_id = {use.id: use for use in uses if use.id}
    return [
        (result, by_id.get(result.id) or (uses[at] if at < len(uses) else None))
        for at, result in enumerate(results)
    ]


def with_notes(codec: Codec, messages: list[Json], notes: list[str]) -> list[Json]:
    if not notes:
        return messages
    is_open = bool(messages) and not codec.is_models(messages[-1])
    parts = codec.parts_of(messages[-1]) if is_open else []
    for note in notes:
        parts = codec.with_note(parts, note)
    return [*messages[: len(messages) - is_open], *codec.messages_of(parts)]


def remember(codec: Codec, asked: list[Json], rounds: list[Round], text: str) -> None:
    """Keep what differs from the program's view. `text` is that of the reply that it got."""
    if not any(each.notes or each.is_changed for each in rounds):
        return
    uses = rounds[-1].passed_on()
    before = 0
    for is_models, group in _groups(codec, asked):
        before = _hash_with(before, codec, is_models, group)
    entry = _Remembered(rounds, before, [use.id for use in uses])
    for gist in (_gist(uses, text), *filter(None, [*entry.ids, rounds[0].reply.id])):
        _by_gist[gist] = [*_by_gist.pop(gist, [])[-100:], entry]
    while len(_by_gist) > _REMEMBERED:
        _by_gist.popitem(last=False)


def restored(codec: Codec, body: Json) -> Json:
    """The request as the model should get it. With nothing to put back, it is the same object."""
    if not _by_gist:
        return body
    if (id := codec.previous_id(body)) and (named := _by_gist.get(id)):
        # A stream of several rounds bore the id of the first.
        body = codec.continuing(body, named[-1].rounds[-1].reply.id)
    messages: list[Json] = []
    found: _Remembered | None = None
    before, is_changed = 0, False
    for is_models, group in _groups(codec, codec.messages_in(body)):
        earlier, before = before, _hash_with(before, codec, is_models, group)
        if is_models:
            found = _find(codec, group, earlier)
            if found:
                group = _replayed(codec, body, found.rounds, messages, group)
        else:
            found = found if messages else _answered_by(codec, group)
            if found and found.rounds[-1].is_changed:
                group = codec.messages_of(found.rounds[-1].answers(codec, _parts_of(codec, group)))
        messages += group
        is_changed = is_changed or found is not None
    return body | {codec.history: messages} if is_changed else body


def _find(codec: Codec, reply: list[Json], before: int) -> _Remembered | None:
    uses = uses_in(codec, reply)
    id = uses[0].id if uses else ""
    for each in reversed(_by_gist.get(_gist(uses, text_in(codec, reply)), [])):
        own_id = each.ids[0] if each.ids else ""
        if len(each.ids) != len(uses) or (id and own_id and id != own_id):
            continue
        if each.before == before or (id == own_id and len(id) >= _UNIQUE_ID_LENGTH):
            return each
    return None


def _answered_by(codec: Codec, group: list[Json]) -> _Remembered | None:
    """Where the server keeps the conversation, a request begins with the results."""
    ids = (result.id for result in map(codec.result_in, _parts_of(codec, group)) if result)
    return next((_by_gist[id][-1] for id in ids if id in _by_gist), None)


def _replayed(
    codec: Codec, body: Json, rounds: list[Round], messages: list[Json], reply: list[Json]
) -> list[Json]:
    """Add the rounds before the last to `messages`. Returns what stands for the program's reply."""
    for each in rounds:
        messages[-1:] = with_notes(codec, messages[-1:], each.notes)
        if each is not rounds[-1]:
            messages += codec.replayed(body, each.reply.messages)
            messages += codec.messages_of(each.answers(codec, []))
    is_as_sent = len(rounds) == 1 and not rounds[0].is_changed
    return reply if is_as_sent else codec.replayed(body, rounds[-1].reply.messages)
