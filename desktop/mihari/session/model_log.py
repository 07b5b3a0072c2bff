"""Every model call of a session, kept by the fold for whoever wants its rows."""

import bisect
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING

from mihari.session import records as r
from mihari.session.context_changes import ContextChange
from mihari.session.requests import SentRequest, rebuilt

if TYPE_CHECKING:
    from mihari.session.state import Call, Speech

_REQUESTS_KEPT = 256
"""Whole ones, from which the next are built. Keeping all would take quadratic memory."""


@dataclass(slots=True, eq=False)
class ModelCall:
    start: r.ModelStarted
    depth: int
    iteration: int
    """0 for a call outside an agent's loop."""
    speech: "Speech | None" = None
    """What it is saying now."""
    number: int = 0
    """Its place among the session's, from 1."""
    position: int = 0
    """How many rows came before it."""
    request: str = ""
    previous: "ModelCall | None" = None
    """The call before it of the same agent, and in a graph of the same node."""
    reply: "list[Speech | Call]" = field(default_factory=list)
    end: r.ModelEnded | None = None


class ModelLog:
    def __init__(self) -> None:
        self.calls: list[ModelCall] = []
        self.requests: dict[str, r.RequestSent] = {}
        self.by_id: dict[str, ModelCall] = {}
        self._of_row: dict[object, ModelCall] = {}
        self._latest: dict[tuple[str, ...], ModelCall] = {}
        """By agent, and by agent and turn."""
        self._latest_of_node: dict[tuple[str, ...], ModelCall] = {}
        self._whole: dict[str, SentRequest] = {}

    def add(self, call: ModelCall, position: int) -> None:
        self.calls.append(call)
        self.by_id[call.start.id] = call
        call.number, call.position = len(self.calls), position
        if call.iteration:
            agent, node, turn = call.start.agent, call.start.node, call.start.turn
            of_node = self._latest_of_node
            call.previous = of_node.get((agent, node, turn)) or of_node.get((agent, node))
            of_node[agent, node] = of_node[agent, node, turn] = call
            self._latest[agent,] = self._latest[agent, turn] = call

    def add_to_reply(self, row: "Speech | Call", call: ModelCall | None, turn: str = "") -> None:
        """With no `call`, the row belongs to its agent's latest."""
        if call := call or self._latest.get((row.agent, turn)) or self._latest.get((row.agent,)):
            call.reply.append(row)
            self._of_row[row] = call

    def add_request(self, record: r.RequestSent) -> ContextChange | None:
        """Returns how it differs from the same agent's last, if it does."""
        self.requests[record.id] = record
        call = self.by_id[record.model_call]
        is_retry, call.request = bool(call.request), record.id
        base = self._request(record.base) if record.base else SentRequest()
        if base is None:
            return None
        request = self._whole[record.id] = base.followed_by(record)
        if len(self._whole) > _REQUESTS_KEPT:
            del self._whole[next(iter(self._whole))]
        earlier = call.previous
        while earlier and earlier.start.last:  # It was Mihari that changed a last call.
            earlier = earlier.previous
        before = self.request_of(earlier)
        if is_retry or call.start.last or not (earlier and before):
            return None
        change = ContextChange(record.at, call.start.agent, call.depth, call.iteration)
        if earlier.start.model != call.start.model:
            change.model = earlier.start.model, call.start.model
        change.compare(before, request, is_same_turn=earlier.start.turn == call.start.turn)
        if not change.is_any:
            return None
        self._of_row[change] = call
        return change

    def _request(self, id: str) -> SentRequest | None:
        return self._whole.get(id) or rebuilt(id, self.requests)

    def request_of(self, call: ModelCall | None) -> SentRequest | None:
        return self._request(call.request) if call and call.request else None

    def call_at(self, row: object, position: int) -> ModelCall | None:
        """The call that a row came from. For a prompt it is the next, and else the last before."""
        if not isinstance(row, r.Base) and row in self._of_row:
            return self._of_row[row]
        before = bisect.bisect(self.calls, position, key=attrgetter("position"))
        at = before if isinstance(row, r.Prompted | r.Told) else before - 1
        return self.calls[min(max(at, 0), len(self.calls) - 1)] if self.calls else None
