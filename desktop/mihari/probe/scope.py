"""Where code is running: in which task, and inside which call."""

import asyncio
import contextlib
import contextvars
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .wire import wire

if TYPE_CHECKING:
    from .calls import Call


@dataclass(eq=False)
class Scope:
    task: str
    call: "Call | None" = None
    open: bool = True
    is_team: bool = False
    """Agents invoked here are the nodes of a Swarm or a Graph."""


_current: contextvars.ContextVar[Scope | None] = contextvars.ContextVar("mihari", default=None)
running_calls: dict[str, "Call"] = {}


def enter(scope: Scope | None) -> Scope | None:
    """Returns the scope to go back to. Not a token: a generator may end in another context."""
    before = _current.get()
    _current.set(scope)
    return before


def current() -> Scope | None:
    scope = _current.get()
    if scope and scope.open:
        return scope
    # A bare thread has no context. One that a tool started belongs to that tool, or, being
    # from a pool that has outlived it, to the latest tool that is still running.
    born_in: Scope | None = getattr(threading.current_thread(), "_mihari_born_in", None)
    if born_in and born_in.call:
        running = list(running_calls.values())
        call = born_in.call if born_in.call in running or not running else running[-1]
        return Scope(call.task, call) if running else None
    return None


def current_call() -> "Call | None":
    scope = current()
    return scope.call if scope else None


def for_invocation(prompt: str | None, previous_task: str = "") -> Scope:
    """The scope of an agent that is being invoked. None for `prompt` means that it resumes."""
    if outer := current():
        return Scope(outer.task, outer.call)
    if not wire.start["script"]:
        return Scope(wire.start["task"])
    if prompt is None and previous_task:
        return Scope(previous_task)
    return Scope(wire.ask("task", text=prompt or "").result()["task"])


def follow_threads() -> None:
    start = threading.Thread.start

    @functools.wraps(start)
    def start_in_scope(self: threading.Thread) -> None:
        self.__dict__["_mihari_born_in"] = current()
        start(self)

    threading.Thread.start = start_in_scope  # type: ignore[method-assign]


@contextlib.contextmanager
def cancelled_at_stop(also: Callable[[], object] | None = None) -> Iterator[None]:
    """Ask first: a tool sees its cancel signal, and an async one runs its `finally`."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()

    def cancel() -> None:
        if also:
            also()
        if task:
            loop.call_soon_threadsafe(task.cancel)

    wire.on_stop.add(cancel)
    try:
        yield
    finally:
        wire.on_stop.discard(cancel)
