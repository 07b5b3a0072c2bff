"""The tool calls that a graph's model has asked for, and what has become of each.

LangGraph resumes by running a node again from the top. A call that has had its turn is then
given its old result.
"""

import threading
from dataclasses import dataclass
from typing import Any

from ..calls import Call
from ..scope import Scope
from ..wire import Message, wire
from . import histories, results


@dataclass(eq=False)
class GraphCall(Call):
    asked_at: int | None = None
    """The step at which the model asked for it."""
    reached_at: int | None = None
    """The step at which it last came to the gate."""
    taken_by: object = None
    """The run in which it did."""
    known: bool = False
    """The supervisor has heard of it."""
    reviewed: bool = False
    """The agent's own code put it to a person."""
    ended: bool = False
    output: Any = None
    replayable: bool = True

    def report(self) -> None:
        self.known = True
        super().report()


class Batch:
    def __init__(self, inside: Scope, label: str, owner: str | None) -> None:
        self._scope, self._label, self.owner = inside, label, owner
        self.calls: dict[str, GraphCall] = {}
        self._lock = threading.RLock()

    def _add(self, key: str, tool: str, args: Any, **more: Any) -> GraphCall:
        task, parent = self._scope.task, self._scope.call
        call = self.calls[key] = GraphCall(
            key, task, self._label, parent, self.owner, tool=tool, args=args, **more
        )
        return call

    def expect(self, requests: list[Any], step: int | None) -> None:
        with self._lock:
            for request in requests:
                self._add(request["id"], request["name"], request["args"], asked_at=step)

    def restore(self, messages: list[Any], step: int) -> None:
        """From the journal, when a parked session goes on."""
        if wire.start["prompt"] is not None or self.owner is None:
            return
        self.expect(histories.unanswered(messages), None)
        saved = histories.calls_on_record(self.owner, forget=True)
        for record in saved.values():
            self._restore(record).reached_at = step if record["started"] else None

    def _restore(self, record: Message) -> GraphCall:
        call = self._add(record["key"], record["tool"], record["args"], id=record["id"], known=True)
        call.refusal, call.ended = record["refusal"], record["outcome"] != "pending"
        call.output = results.on_record(record) if call.ended else None
        return call

    def find(self, key: str | None, tool: str, args: Any, but: Any = ()) -> GraphCall | None:
        """Without an id, a call is known by what it asks for."""
        if key is not None:
            return self.calls.get(key)
        alike = (c for c in list(self.calls.values()) if (c.tool, c.args) == (tool, args))
        return next((call for call in alike if call not in but), None)

    def take(self, key: str | None, tool: str, args: Any, run: object, step: int) -> GraphCall:
        """The call that has come to the gate. If it has ended, its output stands."""
        with self._lock:
            calls = self.calls.items()
            self.calls = {k: c for k, c in calls if not c.ended or c.reached_at in (None, step)}
            taken = [call for call in self.calls.values() if call.taken_by is run]
            call = self.find(key, tool, args, but=taken)
            if call is None or call in taken or (call.ended and not call.replayable):
                asked_at = call.asked_at if call else None if key else step
                call = self._add(key or wire.new_id(), tool, args, asked_at=asked_at)
            if call.asked_at == step:  # Run again, its node would ask for other calls.
                call.owner = None
            call.taken_by, call.reached_at = run, step
            return call

    def settle(self, messages: list[Any], step: int) -> bool:
        """Before a model call. Returns whether that begins a new batch."""
        with self._lock:
            for key, message in histories.latest_results(messages).items():
                call = self.calls.get(key)
                if call and not call.ended and not call.running:
                    # An unknown tool, a rejected call, or one that middleware answered.
                    results.finish(call, message, denied=call.reviewed)
            calls = list(self.calls.values())
            if any(c.reached_at == step or (c.known and not c.ended) for c in calls):
                return False
            self.calls = {call.key: call for call in calls if not call.ended}
            return True
