"""A model call inside a graph, which the guards may change, answer or cut off."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from langchain_core.messages import AIMessage

from .. import scope
from ..wire import Message
from . import ceilings, histories, last_call, notes
from .exchange import Exchange
from .runs import Run
from .tool_inputs import tools_of


class _Cut(BaseException):
    """LangChain logs an `Exception` from a callback, and middleware would retry it."""


class Iteration(Exchange):
    def __init__(self, run: Run, model: Any, messages: list[Any], options: dict[str, Any]) -> None:
        super().__init__(model, messages, options)
        self._run, self._scope = run, scope.current() or run.scope
        self._notes: list[str] = []
        self._allowed: set[str] | None = None
        self._has_spoken = False

    def permission(self) -> "Future[Message]":
        run = self._run
        is_own = run.holds(self._scope)
        begins_batch = is_own and run.batch.settle(self.messages, run.step)
        ceiling = ceilings.estimate(run) if is_own else None
        run.model_step = run.step if is_own else run.model_step
        name, provider = self.identify()
        return self._turn.permission(
            self._scope,
            provider=provider,
            owner=run.batch.owner if begins_batch else None,
            model=name,
            agent=run.label if is_own or not self._scope.call else self._scope.call.tool,
            ceiling=ceiling,
        )

    def prepare(self, verdict: Message) -> None:
        super().prepare(verdict)
        if not verdict["go"]:
            self.reply = AIMessage(verdict["text"])
            return
        ceilings.iterations[self._scope.task] += not verdict["is_retry"]
        self._notes = notes.due(self._scope, self.messages, verdict["notes"])
        self.messages = notes.woven_in(histories.paired(self.messages), self._notes)
        if verdict["last"]:
            ceilings.halted.add(self._scope.task)
            tools = tools_of(self._run.loop)
            self._allowed = last_call.restrict(self.options, verdict["keep"], tools)

    @property
    def is_last(self) -> bool:
        return self._allowed is not None

    @contextlib.contextmanager
    def under_way(self) -> Iterator[None]:
        with super().under_way():
            try:
                yield
            except _Cut:
                self.finish(AIMessage(self._turn.cut_text()))

    def hear(self, part: Any) -> None:
        for block in part.content_blocks:
            if block["type"] in ("text", "reasoning") and (text := block.get(block["type"])):
                self._has_spoken = True
                self._turn.text(text, reasoning=block["type"] == "reasoning")
        super().hear(part)
        if self._turn.is_cut and self.reply is None:
            raise _Cut

    def mark(self, reply: Any) -> None:
        notes.attach(reply, self._notes)

    def finish(self, reply: Any) -> None:
        self.reply = reply
        if not self._has_spoken:
            self.hear(reply)
        super().finish(reply)
        self.mark(reply)
        if not isinstance(reply, AIMessage):
            return
        if self._allowed is not None:
            last_call.drop_calls(reply, self._allowed)
        _part_twins(reply.tool_calls)
        if self._run.holds(self._scope):
            self._run.batch.expect(reply.tool_calls, self._run.step)

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: Any) -> None:
        """Only a model that would stream anyway calls this: a stream changes a reply's shape."""
        self.hear(chunk.message if chunk else AIMessage(token))


def _part_twins(requests: list[Any]) -> None:
    """Two calls with one id would share an answer."""
    keys: set[str] = set()
    for request in requests:
        while not request["id"] or request["id"] in keys:
            request["id"] = f"{request['id'] or 'call'}_{len(keys)}"
        keys.add(request["id"])
