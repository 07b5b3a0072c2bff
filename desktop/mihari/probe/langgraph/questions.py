"""Putting the interrupts of a graph that was loaded by name to a person."""

import dataclasses
from typing import Any

from langgraph.types import Command

from .. import people
from ..calls import Call, call_on_record
from ..people import Interruption
from ..wire import wire
from . import interrupts, own_answers
from .checkpoints import JournalCheckpointer


class Questions:
    def __init__(self, checkpointer: JournalCheckpointer, thread: str) -> None:
        self._saved, self._thread = checkpointer, thread

    def _key(self, id: str, index: int = 0) -> str:
        """Never the same once answers have been handed over, so none is used twice."""
        return f"{self._saved.recall('round', 0)}:{id}:{index}"

    def _hand_over(self) -> None:
        self._saved.remember(round=self._saved.recall("round", 0) + 1, asked={})

    def held(self, state: Any) -> list[Any]:
        """The interrupts at which the session was parked."""
        return [each for each in state.interrupts if self._key(each.id) in wire.start["held"]]

    def ask(self, raised: list[Any], *, restored: bool = False) -> Command[Any] | None:
        """Returns the input that resumes the graph."""
        groups = [self._restored(each) if restored else self._fresh(each) for each in raised]
        if not restored:
            about = {q.key: q.call and [q.call.id, q.gates] for group in groups for q in group}
            self._saved.remember(asked=about)
        questions = [each for group in groups for each in group]
        people.ask_interrupts(questions, parkable=True, restored=restored)
        about = self._saved.recall("asked", {})
        self._hand_over()
        resume = {}
        for interrupt, group in zip(raised, groups, strict=True):
            value = interrupts.response(interrupt.value, group)
            call_id, gates = about.get(group[0].key) or (None, False)
            if call_id and not gates:
                own_answers.add(self._saved, call_id, value)
            else:
                resume[interrupt.id] = value
        return Command(resume=resume) if resume else None

    def _fresh(self, interrupt: Any) -> list[Interruption]:
        group = [each for each in people.pending[hash(self._thread)] if each.key == interrupt.id]
        return [
            dataclasses.replace(each, key=self._key(each.key, index))
            for index, each in enumerate(group)
        ]

    def _restored(self, interrupt: Any) -> list[Interruption]:
        """The supervisor has these questions already, and knows them by their keys."""
        keys = [self._key(interrupt.id, index) for index in range(interrupts.count_in(interrupt))]
        task = wire.start["task"]
        return [
            Interruption(interrupt, key, "", interrupt.value, task, call=self._call_of(key))
            for key in keys
        ]

    def _call_of(self, key: str) -> Call | None:
        call_id, _ = self._saved.recall("asked", {}).get(key) or (None, False)
        record = call_on_record(call_id)
        if record is None:
            return None
        known = {name: record[name] for name in ("id", "tool", "args")}
        return Call(record["key"], wire.start["task"], owner="", **known)

    def is_held_at_breakpoint(self) -> bool:
        return self._key("breakpoint") in wire.start["held"]

    def may_pass_breakpoint(self, nodes: Any, *, restored: bool = False) -> bool:
        """For `interrupt_before` and `interrupt_after`, which carry no question of their own."""
        reason = {"next": list(nodes)}
        question = Interruption(
            None, self._key("breakpoint"), "breakpoint", reason, wire.start["task"]
        )
        people.ask_interrupts([question], parkable=True, restored=restored)
        self._hand_over()
        return bool(question.reply["verdict"] == "allow")
