"""Running what a `langgraph.json` names: a graph, or any kind of function that makes one."""

import asyncio
import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from ..kit.reporting import CannotRun, say
from ..wire import wire
from . import driver, supplies


def run_graph(target: Any) -> str | None:
    loop = asyncio.new_event_loop()  # What a function opens is bound to it, as an MCP session is.
    is_over = loop.create_future()
    made: asyncio.Future[object] = loop.create_future()

    async def hold_open() -> None:  # In one task, which anyio requires of a context manager.
        async with contextlib.AsyncExitStack() as stack:
            made.set_result(await _graph_from(target, stack))
            await is_over

    holding = loop.create_task(hold_open())
    either: list[asyncio.Future[Any]] = [holding, made]
    loop.run_until_complete(asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED))
    graph = made.result() if made.done() else holding.result()
    if not (run := driver.driver_for(graph, loop)):
        name, kind = wire.start.attribute, type(graph).__name__
        cause = say("{name} is not a graph: its type is {type}.", name=name, type=kind)
        raise CannotRun(cause, kind="input")
    answer = run()
    is_over.set_result(None)
    loop.run_until_complete(holding)
    return answer


async def _graph_from(target: Any, stack: contextlib.AsyncExitStack) -> object:
    made = target(**_arguments_for(target)) if callable(target) else target
    made = await made if inspect.isawaitable(made) else made
    if isinstance(made, contextlib.AbstractAsyncContextManager):
        return await stack.enter_async_context(made)
    return (
        stack.enter_context(made) if isinstance(made, contextlib.AbstractContextManager) else made
    )


def _arguments_for(function: Callable[..., object]) -> dict[str, object]:
    """A server gives its runtime to the parameter that is declared as one, and else the config."""
    return {
        name: _runtime()
        if "Runtime" in str(each.annotation)
        else {"configurable": supplies.configurable()}
        for name, each in inspect.signature(function).parameters.items()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def _runtime() -> object:
    from langgraph_sdk.runtime import _ExecutionRuntime

    store: Any = supplies.store()
    return _ExecutionRuntime(
        access_context="threads.create_run", user=None, store=store, context={}
    )
