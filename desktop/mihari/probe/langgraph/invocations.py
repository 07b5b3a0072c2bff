"""An invocation of a graph, by the user's code or by Mihari's driver. All go through `stream`."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator, Collection, Iterator
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel
from langgraph.types import Command

from .. import protocol as p
from ..kit import attaching, questions, scope
from ..kit.falsy_answer import with_false_noes
from ..kit.wrapping import Method
from ..langchain.tool_inputs import tools_of
from ..protocol import Json, to_json
from ..wire import wire
from . import interrupts, recursion_limit, runs
from .messages import messages_in
from .runs import Run

Graph = Pregel[Any, Any, Any, Any]

_END = object()
_PROMPT_FIELDS = ("question", "query", "input", "prompt", "task", "topic", "text")
_ANSWER_FIELDS = ("structured_response", "answer", "final_answer", "response", "output", "result")

_turn_of_thread: dict[str, str] = {}


def of_graph(
    stream: Method,
    graph: Graph,
    input: object,
    config: RunnableConfig | None = None,
    **options: object,
) -> Iterator[object]:
    events = stream(graph, _with_false_noes(input), config, **options)
    with _followed(graph, input, config) as run, contextlib.closing(events):
        while True:
            with run.entered():  # Between events, the caller's code is outside of the graph.
                event = next(events, _END)
            if event is _END:
                return
            yield event


async def of_async_graph(
    stream: Method,
    graph: Graph,
    input: object,
    config: RunnableConfig | None = None,
    **options: object,
) -> AsyncIterator[object]:
    events = stream(graph, _with_false_noes(input), config, **options)
    with _followed(graph, input, config) as run:
        async with contextlib.aclosing(events):
            while True:
                with run.entered(), scope.cancelled_at_stop():
                    event = await anext(events, _END)
                if event is _END:
                    return
                yield event


def _with_false_noes(input: object) -> object:
    if not isinstance(input, Command):
        return input
    return dataclasses.replace(input, resume=with_false_noes(input.resume))


@contextlib.contextmanager
def _followed(graph: Graph, input: object, config: RunnableConfig | None) -> Iterator[Run]:
    settings = {
        **(graph.config or {}).get("configurable", {}),
        **(config or {}).get("configurable", {}),
    }
    thread = "" if scope.current() else str(settings.get("thread_id", ""))
    inside = scope.for_invocation(_prompt_text(input), _turn_of_thread.get(thread, ""))
    run = Run(graph.get_name(), thread, inside)
    if not run.is_nested:
        _turn_of_thread[thread] = inside.turn
        questions.pending.pop(hash(thread), None)
    announce(graph)
    runs.under_way.append(run)
    try:
        yield run
    except GraphRecursionError:
        recursion_limit.hit(run)
        raise
    else:
        _note_result(run)
    finally:
        inside.open = False
        runs.under_way.remove(run)
        if run.loop and run.loop.status != "done" and run.loop.checkpointer:
            run.suspend()


def _note_result(run: Run) -> None:
    if run.loop is None or run.loop.status != "done" or wire.stopped:
        return
    run.step_calls.end_unseen(messages_in(run.loop.output), run.step)
    answer = answer_of(run.loop.output)
    if answer == recursion_limit.OUT_OF_STEPS:
        recursion_limit.hit(run)
    if scope.runs_own_loop() and not run.is_nested:
        wire.tell(p.Result(answer))


def on_step(tick: Method, loop: Any) -> object:
    wire.raise_if_stopped()
    run = runs.innermost()
    if run and run.loop is None:
        loop.__dict__["_mihari"] = run
        run.begin(loop)
        if not loop.checkpointer:
            loop.__dict__.setdefault("_put_checkpoint_fut", _NothingToSave())
    return tick(loop)


class _NothingToSave:
    """A finished save, without which a subgraph with no checkpointer fails under the driver."""

    def result(self) -> None:
        pass

    def __await__(self) -> Iterator[None]:
        return iter(())


def on_writes(
    put: Method, loop: Any, task: str, writes: list[tuple[str, Json]], **options: object
) -> object:
    """Note an interrupt, before the caller can see it in any mode of streaming."""
    if run := loop.__dict__.get("_mihari"):
        for channel, value in writes:
            if channel == "__interrupt__":
                interrupts.note(run, value, getattr(loop.tasks.get(task), "name", ""))
    return put(loop, task, writes, **options)


def announce(graph: Graph) -> None:
    tools = [p.Tool(name, tool.description) for name, tool in tools_of(graph).items()]
    attaching.announce("langgraph", tools, gates_models=True)


def prompt_field(names: Collection[str]) -> str | None:
    return next((name for name in _PROMPT_FIELDS if name in names), None)


def _prompt_text(input: Json) -> str | None:
    """The prompt in a graph's input. None for what only resumes the graph."""
    if input is None or isinstance(input, Command):
        return None
    if messages := messages_in(input):
        return str(messages[-1].text)
    field = prompt_field(input) if isinstance(input, dict) else None
    return str(input[field]) if field else to_json(input)[:2000]


def answer_of(output: Json) -> str:
    fields = output if isinstance(output, dict) else {}
    messages = messages_in(output)
    if messages and messages[-1].type != "human" and fields.get("structured_response") is None:
        return str(messages[-1].text).strip()
    others = {name: value for name, value in fields.items() if name != "messages"}
    otherwise = (others or "") if messages and "messages" in fields else output
    answer = next(
        (fields[name] for name in _ANSWER_FIELDS if fields.get(name) is not None), otherwise
    )
    answer = answer.model_dump(mode="json") if hasattr(answer, "model_dump") else answer
    return answer.strip() if isinstance(answer, str) else to_json(answer)
