"""The tool calls that a graph's model has asked for or its nodes have made, and their outcomes.

LangGraph resumes by running a node again from the top. So each call is remembered by its step,
node, tool and arguments, and one that has had its turn is given its old result.
"""

import hashlib
import threading
from dataclasses import dataclass
from typing import Any

from ..calls import Call
from ..scope import Scope
from ..turns import LOST
from ..wire import Message, to_json, wire
from . import histories, results
from .tool_inputs import is_part

_EARLIER_SHOWN = 5
_LOST: Message = {"args": {}, "outcome": "unknown", "result": LOST, "native": None, "refusal": None}
"""For a call that came to the gate, and whose record is missing."""


@dataclass(eq=False)
class GraphCall(Call):
    asked_at: int | None = None
    """The step at which the model, or a node, asked for it."""
    reached_at: int | None = None
    """The step at which it last came to the gate."""
    node: str = ""
    given: str = ""
    """A digest of the arguments that it came with, before any edit."""
    taken_by: object = None
    """The run in which it came."""
    known: bool = False
    """The supervisor has heard of it."""
    ended: bool = False
    output: Any = None
    raised: Exception | None = None
    replayable: bool = True

    def is_same(self, tool: str, args: Any) -> bool:
        return self.tool == tool and (self.given == _digest(args) or self.args == args)

    def report(self) -> None:
        self.known = True
        super().report()

    @property
    def is_in_history(self) -> bool:
        """If not, its node may ask for something else when it runs again."""
        return self.asked_at is None or self.asked_at != self.reached_at

    @property
    def parkable(self) -> bool:
        return super().parkable and self.is_in_history

    @property
    def place(self) -> Message:
        """What is kept of it beside its step's checkpoint."""
        names = ("key", "tool", "node", "given", "is_in_history")
        return {name: getattr(self, name) for name in names}


def _digest(args: Any) -> str:
    return hashlib.sha256(to_json(args).encode(errors="replace")).hexdigest()[:16]


class Batch:
    def __init__(self, inside: Scope, label: str, owner: str | None) -> None:
        self._scope, self._label, self.owner = inside, label, owner
        self.calls: list[GraphCall] = []
        self._lock = threading.RLock()

    def _add(self, key: str, tool: str, args: Any, **more: Any) -> GraphCall:
        task, parent = self._scope.task, self._scope.call
        call = GraphCall(key, task, self._label, parent, self.owner, tool=tool, args=args, **more)
        self.calls = [*(c for c in self.calls if c.key != key or c.reached_at is not None), call]
        return call

    def expect(self, requests: list[Any], step: int | None) -> None:
        with self._lock:
            for request in requests:
                self._add(request["id"], request["name"], request["args"], asked_at=step)

    def restore(self, messages: list[Any], places: dict[str, Message], step: int) -> None:
        """From the journal, when the graph goes on where an earlier process left it."""
        self.expect(histories.unanswered(messages), None)
        records = histories.calls_on_record(self.owner or "", forget=True)
        records |= {id: at | _LOST | {"id": id} for id, at in places.items() if id not in records}
        for id, record in records.items():
            if record["outcome"] == "cancelled" and not record["started"]:
                continue
            if id in places:
                call = self._restore(record)
                call.reached_at, call.node, call.given = (
                    step,
                    places[id]["node"],
                    places[id]["given"],
                )
                call.asked_at = None if places[id]["is_in_history"] else step
            elif record["outcome"] == "pending":
                self._restore(record)

    def _restore(self, record: Message) -> GraphCall:
        call = self._add(record["key"], record["tool"], record["args"], id=record["id"], known=True)
        call.refusal, call.ended = record["refusal"], record["outcome"] != "pending"
        call.output = results.on_record(record) if call.ended else None
        call.raised = results.exception_on_record(record)
        return call

    def find(self, key: str | None, tool: str, args: Any, but: Any = ()) -> GraphCall | None:
        """A call that has not ended. Without an id, it is known by what it asks for."""
        waiting = [call for call in self.calls if not call.ended and call not in but]
        if key is not None:
            return next((call for call in reversed(waiting) if call.key == key), None)
        return next((call for call in waiting if (call.tool, call.args) == (tool, args)), None)

    def take(
        self, key: str | None, tool: str, args: Any, run: object, step: int, node: str
    ) -> GraphCall:
        """The call that has come to the gate. If it has ended, its output stands."""
        with self._lock:
            self.calls = [c for c in self.calls if not c.ended or c.reached_at == step]
            free = [c for c in self.calls if c.taken_by is not run and c.tool == tool]
            before = [c for c in free if (c.reached_at, c.node) == (step, node)]
            named = [c for c in self.calls if c.key == key]
            if named and named[-1].asked_at != step:  # The history gives it its id.
                own = [c for c in reversed(named) if c.taken_by is not run]
                call = next((c for c in own if not c.ended or c.is_same(tool, args)), None)
                before = [c for c in before if c in named]
            else:
                call = self._match(key, tool, args, free, before, step)
            if call is None or (call.ended and not call.replayable):
                asked_at = named[-1].asked_at if named else None if key else step
                call = self._add(key or wire.new_id(), tool, args, asked_at=asked_at)
                call.by_code = not named
            is_known = any(c.is_same(tool, args) for c in before)
            call.earlier_args = [] if is_known else [c.args for c in before[-_EARLIER_SHOWN:]]
            call.key, call.taken_by, call.reached_at, call.node = key or call.key, run, step, node
            if not call.ended:
                call.given = _digest(args)
            return call

    def _match(
        self,
        key: str | None,
        tool: str,
        args: Any,
        free: list[GraphCall],
        before: list[GraphCall],
        step: int,
    ) -> GraphCall | None:
        """`before` are the calls of this tool that the node made before it was run again."""
        asked = [c for c in free if c.reached_at != step and key in (None, c.key)]
        asked.sort(key=lambda c: (not is_part(c.args, args), -(c.asked_at or 0)))
        same = [c for c in before if c.is_same(tool, args)]
        owed = [c for c in asked if c.asked_at != step and is_part(c.args, args)]
        unfinished = [c for c in before if not c.ended]
        call = next(iter([*same, *owed, *unfinished, *asked]), None)
        if call in before and asked and asked[0].asked_at == step:
            self.calls.remove(asked[0])  # The model was asked again, for the same call.
        return call

    def forget(self, request: GraphCall | None) -> None:
        """Another batch has taken this request over."""
        with self._lock:
            self.calls = [call for call in self.calls if call is not request]

    def end_unseen(self, messages: list[Any], step: int) -> None:
        """End the calls that have a result but never came to the gate.

        Such is an unknown tool, a rejected call, or one that the graph's own code answered.
        """
        with self._lock:
            for key, message in histories.latest_results(messages).items():
                call = self.find(key, "", None)
                if call and not call.running and call.reached_at != step:
                    results.finish(call, message)

    def settle(self, messages: list[Any], step: int) -> bool:
        """Before a model call. Returns whether that begins a new batch."""
        with self._lock:
            self.end_unseen(messages, step)
            if any(c.reached_at == step or (c.known and not c.ended) for c in self.calls):
                return False
            self.calls = [call for call in self.calls if not call.ended]
            return True
