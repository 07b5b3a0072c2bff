"""What the supervisor tells a model: a person's message, guidance, the call for a last answer.

Only a node can write to a graph's state. So a note travels in the metadata of the reply that
followed it, and is put back before that reply whenever the history goes to a model.
"""

from langchain_core.messages import BaseMessage, HumanMessage

from ..kit.scope import Scope

_KEY = "mihari_notes"
_owed: dict[object, list[str]] = {}


def due(inside: Scope, messages: list[BaseMessage], new: list[str]) -> list[str]:
    """The notes to send. Each is repeated until it is in a history: a router's reply is not."""
    owed = _owed.pop((inside.turn, inside.call), [])
    kept = {note for message in messages for note in _notes_on(message)} if owed else set()
    notes = [note for note in owed if note not in kept and note not in new] + new
    if notes:
        _owed[inside.turn, inside.call] = notes
    return notes


def attach(reply: BaseMessage, notes: list[str]) -> None:
    if notes:
        reply.response_metadata = {**reply.response_metadata, _KEY: notes}


def inserted(messages: list[BaseMessage], notes: list[str]) -> list[BaseMessage]:
    told: list[BaseMessage] = []
    for message in messages:
        told += [*map(HumanMessage, _notes_on(message)), message]
    return [*told, *map(HumanMessage, notes)]


def _notes_on(message: BaseMessage) -> list[str]:
    return list(message.response_metadata.get(_KEY, []))
