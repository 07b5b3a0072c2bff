"""Running a graph that was loaded by name, as its user's own loop would."""

import asyncio
import contextlib
import dataclasses
import re
import sys
from collections.abc import Sequence

from langgraph.errors import GraphRecursionError
from langgraph.graph import END, StateGraph
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt, StateSnapshot

from .. import protocol as p
from ..kit import attaching, past, questions
from ..kit.calls import Call
from ..kit.questions import Interruption
from ..kit.reporting import CannotRun, notice, say
from ..langchain.tool_inputs import tools_of
from ..protocol import Json
from ..wire import wire
from . import interrupts, invocations, parallel_calls, recursion_limit, supplies
from .checkpoints import JournalCheckpointer
from .inputs import conversation_in, input_for
from .invocations import Graph

_NEEDS_THE_OTHER_WAY = re.compile("ynchronous implementation of|No synchronous function")


def driver_for(
    target: object, loop: asyncio.AbstractEventLoop | None = None
) -> attaching.Driver | None:
    if isinstance(target, StateGraph):
        return lambda: _Driver(target.compile(), loop).run()
    return (lambda: _Driver(target, loop).run()) if isinstance(target, Pregel) else None


def _with_subgraphs(graph: Json) -> list[Graph]:
    return [graph, *(each for _, each in graph.get_subgraphs(recurse=True))]


def _has_async_only_tool(graph: Graph) -> bool:
    tools = [tool for each in _with_subgraphs(graph) for tool in tools_of(each).values()]
    return any(
        getattr(each, "coroutine", None) and not getattr(each, "func", None) for each in tools
    )


class _Driver:
    def __init__(self, graph: Graph, loop: asyncio.AbstractEventLoop | None) -> None:
        # Its own checkpointer would mix Mihari's sessions, or forget them.
        self._saved = JournalCheckpointer()
        self._thread = supplies.configurable()["thread_id"]
        supplied = {"checkpointer": self._saved, "store": graph.store or supplies.store()}
        self._graph = graph.copy(update=supplied).with_config(configurable=supplies.configurable())
        self._context = supplies.default_context(graph)
        self._config = self._graph.config or {}
        self._questions = _Questions(self._saved, self._thread)
        self._loop = loop or asyncio.new_event_loop()  # One for all, since clients are bound to it.
        # Async runs both kinds of node and tool, but before 3.11 it can't `interrupt`.
        self._is_async = sys.version_info >= (3, 11) or _has_async_only_tool(graph)

    def run(self) -> str | None:
        invocations.announce(self._graph)
        try:
            if wire.start.prompt is None:
                self._resume()
            elif self._must_go_on():
                self._go_on()
            else:
                self._begin(wire.start.prompt)
        except GraphRecursionError:
            self._wrap_up()
        while wire.ask(p.AskMore()).result().has_message:
            self._take_another_turn()
        state = self._state()
        return None if state.next else invocations.answer_of(state.values)

    def _state(self) -> StateSnapshot:
        return self._graph.get_state(self._config)

    def _begin(self, prompt: str) -> None:
        input = input_for(self._graph, self._saved, prompt)
        self._saved.goes_on = False
        if self._state().tasks:  # Keep what the finished nodes of a cut-off step have written.
            self._graph.update_state(self._config, None, as_node=END)
        self._go(input)

    def _must_go_on(self) -> bool:
        """Whether to continue the unfinished step, where a fresh start would repeat its calls."""
        is_continue = wire.start.prompt != wire.start.last_prompt
        begun_for = self._saved.recall("task", None)
        if begun_for is None or not (is_continue or begun_for == wire.start.turn):
            return False
        if conversation_in(self._graph) is None:
            return True
        return bool(self._saved.recall("own_calls", False) and self._state().tasks)

    def _go_on(self) -> None:
        """Continue, but first ask about a breakpoint, which LangGraph would pass."""
        graphs, nodes = _with_subgraphs(self._graph), self._state().next
        may_be_held = any(g.interrupt_before_nodes or g.interrupt_after_nodes for g in graphs)
        if not (nodes and may_be_held) or self._questions.may_pass_breakpoint(nodes):
            self._go(None)

    def _resume(self) -> None:
        state, asker = self._state(), self._questions
        at_breakpoint = asker.is_held_at_breakpoint()
        if held := asker.held(state):
            self._go(asker.ask(held, restored=True))
        elif not at_breakpoint or asker.may_pass_breakpoint(state.next, restored=True):
            self._go(None)

    def _go(self, input: Json) -> None:
        while True:
            self._invoke(input)
            state = self._state()
            pending = {each.key for each in questions.pending.get(hash(self._thread), [])}
            if raised := [each for each in state.interrupts if each.id in pending]:
                input = self._questions.ask(raised)
            elif state.next and self._questions.may_pass_breakpoint(state.next):
                input = None
            else:
                return

    def _wrap_up(self) -> None:
        """The turn is halted by now, so no tool runs, and the model has its last call."""
        with contextlib.suppress(GraphRecursionError):
            self._invoke(None)

    def _take_another_turn(self) -> None:
        """Run the graph again, for a message that came after the last model call."""
        before = recursion_limit.iterations.total()
        try:
            self._go(input_for(self._graph, self._saved, None))
        except GraphRecursionError:
            self._wrap_up()
        if recursion_limit.iterations.total() == before:
            raise CannotRun(
                say("The graph ended with no model call, so no model got your message.")
            )

    def _invoke(self, input: Json) -> None:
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

    def _invoke_once(self, input: Json) -> None:
        # Each step is on record before the next one starts.
        options: dict[str, Json] = {"durability": "sync", "context": self._context}
        if self._is_async:
            self._loop.run_until_complete(self._graph.ainvoke(input, **options))
        else:
            self._graph.invoke(input, **options)


class _Questions:
    """Puts the graph's interrupts to a person, and knows them again after a restart."""

    def __init__(self, checkpointer: JournalCheckpointer, thread: str) -> None:
        self._saved, self._thread = checkpointer, thread

    def _key(self, id: str, index: int = 0) -> str:
        """A question's key. It changes once answers are handed over, so none is used twice."""
        return f"{self._saved.recall('round', 0)}:{id}:{index}"

    def _hand_over(self) -> None:
        self._saved.remember(round=self._saved.recall("round", 0) + 1, asked={})

    def held(self, state: StateSnapshot) -> list[Interrupt]:
        """The interrupts at which the session was parked."""
        return [each for each in state.interrupts if self._key(each.id) in wire.start.held]

    def ask(self, raised: list[Interrupt], *, restored: bool = False) -> Command[Json] | None:
        """Returns the input that resumes the graph."""
        groups = [self._restored(each) if restored else self._fresh(each) for each in raised]
        if not restored:
            about = {q.key: q.call and [q.call.id, q.gates] for group in groups for q in group}
            self._saved.remember(asked=about)
        asked = [each for group in groups for each in group]
        answers = iter(questions.ask_interrupts(asked, parkable=True, restored=restored))
        about = self._saved.recall("asked", {})
        self._hand_over()
        resume = {}
        for interrupt, group in zip(raised, groups, strict=True):
            value = interrupts.response(interrupt.value, [next(answers) for _ in group])
            call_id, gates = about.get(group[0].key) or (None, False)
            if call_id and not gates:
                parallel_calls.add_answer(self._saved, call_id, value)
            else:
                resume[interrupt.id] = value
        return Command(resume=resume) if resume else None

    def _fresh(self, interrupt: Interrupt) -> list[Interruption]:
        group = [each for each in questions.pending[hash(self._thread)] if each.key == interrupt.id]
        return [
            dataclasses.replace(each, key=self._key(each.key, index))
            for index, each in enumerate(group)
        ]

    def _restored(self, interrupt: Interrupt) -> list[Interruption]:
        """The supervisor has these questions already, and knows them by their keys."""
        keys = [self._key(interrupt.id, index) for index in range(interrupts.count_in(interrupt))]
        turn = wire.start.turn
        return [
            Interruption(interrupt, key, "", interrupt.value, turn, call=self._call_of(key))
            for key in keys
        ]

    def _call_of(self, key: str) -> Call | None:
        call_id, _ = self._saved.recall("asked", {}).get(key) or (None, False)
        record = past.call_with_id(call_id)
        if record is None:
            return None
        return Call(
            record.key, wire.start.turn, owner="", id=record.id, tool=record.tool, args=record.args
        )

    def is_held_at_breakpoint(self) -> bool:
        return self._key("breakpoint") in wire.start.held

    def may_pass_breakpoint(self, nodes: Sequence[str], *, restored: bool = False) -> bool:
        """Ask about an `interrupt_before` or `interrupt_after`, which has no question itself."""
        reason = {"next": list(nodes)}
        question = Interruption(
            None, self._key("breakpoint"), "breakpoint", reason, wire.start.turn
        )
        [answer] = questions.ask_interrupts([question], parkable=True, restored=restored)
        self._hand_over()
        return answer.verdict == "allow"
