"""The tool calls that a graph's model has asked for or its nodes have made, and their outcomes.

LangGraph resumes by running a node again from the top. So each call is remembered by its step,
node, tool and arguments, and one that has had its turn is given its old result.
"""

import threading
from collections.abc import Collection

from langchain_core.messages import ToolCall

from ..kit import past
from ..kit.histories import LOST
from ..kit.scope import Scope
from ..langchain.tool_inputs import ToolInput, is_part
from ..protocol import Json, PastCall
from ..wire import wire
from .graph_call import GraphCall, exception_on_record, output_on_record
from .messages import Messages, Places, latest_results, unanswered

_EARLIER_SHOWN = 5


class StepCalls:
    def __init__(self, inside: Scope, label: str, owner: str | None) -> None:
        self._scope, self._label, self.owner = inside, label, owner
        self.calls: list[GraphCall] = []
        self._lock = threading.RLock()

    def _add(self, key: str, tool: str, args: Json, asked_at: int | None = None) -> GraphCall:
        call = GraphCall(key, self._scope.turn, self._label, self._scope.call, self.owner)
        call.tool, call.args, call.asked_at = tool, args, asked_at
        self.calls = [*(c for c in self.calls if c.key != key or c.reached_at is not None), call]
        return call

    def expect(self, requests: list[ToolCall], step: int | None) -> None:
        with self._lock:
            for request in requests:
                self._add(str(request["id"]), request["name"], request["args"], asked_at=step)

    def restore(self, messages: Messages, places: Places, step: int) -> None:
        """Take up the calls in the journal, to go on where an earlier process left off."""
        self.expect(unanswered(messages), None)
        records = past.take_calls_of(self.owner or "")
        records |= {id: _lost(id, place) for id, place in places.items() if id not in records}
        for id, record in records.items():
            if record.outcome == "cancelled" and not record.started:
                continue
            if place := places.get(id):
                call = self._restore(record)
                call.reached_at, call.node = step, place["node"]
                call.given, call.injected = place["given"], place.get("injected", "")
                call.asked_at = None if place["is_in_history"] else step
            elif record.outcome == "pending":
                self._restore(record)

    def _restore(self, record: PastCall) -> GraphCall:
        call = self._add(record.key, record.tool, record.args)
        call.id, call.known = record.id, True
        call.refusal, call.ended = record.refusal, record.outcome != "pending"
        call.output = output_on_record(record) if call.ended else None
        call.raised = exception_on_record(record)
        return call

    def find(
        self, key: str | None, tool: str, args: Json, but: Collection[object] = ()
    ) -> GraphCall | None:
        """A call that has not ended. Without an id, it is known by what it asks for."""
        waiting = [call for call in self.calls if not call.ended and call not in but]
        if key is not None:
            return next((call for call in reversed(waiting) if call.key == key), None)
        return next((call for call in waiting if (call.tool, call.args) == (tool, args)), None)

    def take(
        self, key: str | None, input: ToolInput, run: object, step: int, node: str
    ) -> GraphCall:
        """The call that has come to the gate. If it has ended, its output stands."""
        tool, args = input.tool, input.shown
        with self._lock:
            self.calls = [c for c in self.calls if not c.ended or c.reached_at == step]
            free = [c for c in self.calls if c.taken_by is not run and c.tool == tool]
            before = [c for c in free if (c.reached_at, c.node) == (step, node)]
            named = [c for c in self.calls if c.key == key]
            if named and named[-1].asked_at != step:  # The history gives it its id.
                own = [c for c in reversed(named) if c.taken_by is not run]
                call = next((c for c in own if not c.ended or c.is_same(input)), None)
                before = [c for c in before if c in named]
            else:
                call = self._match(key, input, free, before, step)
            if call is None or (call.ended and not call.replayable):
                asked_at = named[-1].asked_at if named else None if key else step
                call = self._add(key or wire.new_id(), tool, args, asked_at=asked_at)
                call.by_code = not named
            is_known = any(c.is_same(input) for c in before)
            call.earlier_args = [] if is_known else [c.args for c in before[-_EARLIER_SHOWN:]]
            call.key, call.taken_by, call.reached_at, call.node = key or call.key, run, step, node
            if not call.ended:
                call.given, call.injected = input.digest, input.injected
            return call

    def _match(
        self,
        key: str | None,
        input: ToolInput,
        free: list[GraphCall],
        before: list[GraphCall],
        step: int,
    ) -> GraphCall | None:
        """Find the call that this is. `before` are the node's calls from its last run."""
        args = input.shown
        asked = [c for c in free if c.reached_at != step and key in (None, c.key)]
        asked.sort(key=lambda c: (not is_part(c.args, args), -(c.asked_at or 0)))
        same = [c for c in before if c.is_same(input)]
        owed = [c for c in asked if c.asked_at != step and is_part(c.args, args)]
        unfinished = [c for c in before if not c.ended]
        call = next(iter([*same, *owed, *unfinished, *asked]), None)
        if call in before and asked and asked[0].asked_at == step:
            self.calls.remove(asked[0])  # The model was asked again, for the same call.
        return call

    def forget(self, request: GraphCall | None) -> None:
        """Drop a request that an outer graph has taken over."""
        with self._lock:
            self.calls = [call for call in self.calls if call is not request]

    def end_unseen(self, messages: Messages, step: int) -> None:
        """End the calls that have a result but never came to the gate.

        Such is an unknown tool, a rejected call, or one that the graph's own code answered.
        """
        with self._lock:
            for key, message in latest_results(messages).items():
                call = self.find(key, "", None)
                if call and not call.running and call.reached_at != step:
                    call.finish(message)

    def before_model_call(self, messages: Messages, step: int) -> bool:
        """Returns whether all earlier calls are over, so that it can be restored from here."""
        with self._lock:
            self.end_unseen(messages, step)
            if any(c.reached_at == step or (c.known and not c.ended) for c in self.calls):
                return False
            self.calls = [call for call in self.calls if not call.ended]
            return True


def _lost(id: str, place: Json) -> PastCall:
    """A stand-in for a call that came to the gate, and whose record is missing."""
    return PastCall(id, place["key"], place["tool"], {}, "unknown", True, LOST, None, None)
