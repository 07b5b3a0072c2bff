"""Running a graph that was loaded by name, as its user's own loop would."""

import asyncio
import contextlib
import os
import re
import sys
from typing import Any

from langgraph.errors import GraphRecursionError
from langgraph.graph import END, StateGraph
from langgraph.pregel import Pregel
from langgraph.types import Command

from .. import frameworks, people
from ..report import Refusal, notice, say
from ..wire import wire
from . import ceilings, interrupts, invocations, prompts
from .checkpoints import JournalCheckpointer
from .questions import Questions
from .tool_inputs import tools_of

_NEEDS_THE_OTHER_WAY = re.compile("ynchronous implementation of|No synchronous function")


def driver_for(target: object) -> frameworks.Driver | None:
    if isinstance(target, StateGraph):
        return lambda: _Driver(target.compile()).run()
    return (lambda: _Driver(target).run()) if isinstance(target, Pregel) else None


def _with_subgraphs(graph: Any) -> list[Any]:
    return [graph, *(each for _, each in graph.get_subgraphs(recurse=True))]


def _has_async_only_tool(graph: Any) -> bool:
    tools = [tool for each in _with_subgraphs(graph) for tool in tools_of(each).values()]
    return any(getattr(tool, "coroutine", None) and not tool.func for tool in tools)


class _Driver:
    def __init__(self, graph: Any) -> None:
        # Its own checkpointer would mix Mihari's sessions, or forget them.
        self._saved = JournalCheckpointer()
        self._thread = os.path.basename(wire.start["folder"])
        self._graph = graph.copy(update={"checkpointer": self._saved}).with_config(
            configurable={"thread_id": self._thread}
        )
        self._questions = Questions(self._saved, self._thread)
        self._loop = asyncio.new_event_loop()  # One for all, since clients are bound to it.
        # Async runs both kinds of node and tool, but before 3.11 it can't `interrupt`.
        self._is_async = sys.version_info >= (3, 11) or _has_async_only_tool(graph)

    def run(self) -> str | None:
        invocations.announce(self._graph)
        try:
            if wire.start["prompt"] is None:
                self._resume()
            elif self._must_go_on():
                self._go_on()
            else:
                self._begin(wire.start["prompt"])
        except GraphRecursionError:
            self._wrap_up()
        while wire.ask("more").result()["more"]:
            self._take_another_turn()
        state = self._state()
        return None if state.next else invocations.answer_of(state.values)

    def _state(self) -> Any:
        return self._graph.get_state(self._graph.config)

    def _begin(self, prompt: str) -> None:
        input = prompts.input_for(self._graph, prompt)
        self._saved.goes_on = False
        if self._state().tasks:  # Keep what the finished nodes of a cut-off step have written.
            self._graph.update_state(self._graph.config, None, as_node=END)
        self._go(input)

    def _must_go_on(self) -> bool:
        """With no new prompt, where a fresh start would make the nodes' own calls again."""
        is_continue = wire.start["prompt"] != wire.start["task_text"]
        begun_for = self._saved.recall("task", None)
        if begun_for is None or not (is_continue or begun_for == wire.start["task"]):
            return False
        if prompts.conversation_in(self._graph) is None:
            return True
        return bool(self._saved.recall("own_calls", False) and self._state().tasks)

    def _go_on(self) -> None:
        """LangGraph would pass a breakpoint at which the graph had been stopped."""
        graphs, nodes = _with_subgraphs(self._graph), self._state().next
        may_be_held = any(g.interrupt_before_nodes or g.interrupt_after_nodes for g in graphs)
        if not (nodes and may_be_held) or self._questions.may_pass_breakpoint(nodes):
            self._go(None)

    def _resume(self) -> None:
        state, questions = self._state(), self._questions
        at_breakpoint = questions.is_held_at_breakpoint()
        if held := questions.held(state):
            self._go(questions.ask(held, restored=True))
        elif not at_breakpoint or questions.may_pass_breakpoint(state.next, restored=True):
            self._go(None)

    def _go(self, input: Any) -> None:
        while True:
            self._invoke(input)
            state = self._state()
            pending = {each.key for each in people.pending.get(hash(self._thread), [])}
            if raised := [each for each in state.interrupts if each.id in pending]:
                input = self._questions.ask(raised)
            elif state.next and self._questions.may_pass_breakpoint(state.next):
                input = None
            else:
                return

    def _wrap_up(self) -> None:
        """The task is halted by now, so no tool runs, and the model has its last call."""
        with contextlib.suppress(GraphRecursionError):
            self._invoke(None)

    def _take_another_turn(self) -> None:
        """For a message that came after the last model call."""
        before = ceilings.iterations.total()
        try:
            self._go(prompts.input_for(self._graph, None))
        except GraphRecursionError:
            self._wrap_up()
        if ceilings.iterations.total() == before:
            raise Refusal(say("The graph ended with no model call, so no model got your message."))

    def _invoke(self, input: Any) -> None:
        try:
            self._invoke_once(input)
        except ValueError as error:
            if not (why := interrupts.why_unfit(error)):
                raise
            notice(say("The graph can't use that answer: {cause}", cause=why), warning=True)
            self._invoke(None)
        except (NotImplementedError, TypeError) as error:
            # Middleware is often written for only one of the two.
            if not _NEEDS_THE_OTHER_WAY.search(str(error)):
                raise
            self._is_async = not self._is_async
            self._invoke_once(input if isinstance(input, Command) else None)

    def _invoke_once(self, input: Any) -> None:
        # Each step is on record before the next one starts.
        if self._is_async:
            self._loop.run_until_complete(self._graph.ainvoke(input, durability="sync"))
        else:
            self._graph.invoke(input, durability="sync")
