"""Where code is running: in which turn, and inside which call."""

import asyncio
import contextlib
import contextvars
import functools
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from .. import protocol as p
from ..wire import wire
from .calls import Call


@dataclass(eq=False)
class Scope:
    turn: str
    call: Call | None = None
    open: bool = True
    is_team: bool = False
    """Agents invoked here are the nodes of a Swarm or a Graph."""
    # These are for an adapter that leaves its model calls to the gate at the API.
    gated_tools: set[str] | None = None
    """The tools that it gates. Once this is set, a request from here is an iteration."""
    answer_tools: Collection[str] = ()
    """Those through which the model gives its answer, which a last call keeps."""
    agent: str = ""


_current: contextvars.ContextVar[Scope | None] = contextvars.ContextVar("mihari", default=None)
running_calls: dict[str, Call] = {}
_has_own_loop = False


def runs_own_loop() -> bool:
    """Whether the user's code invokes its agents, so that Mihari can't restore them."""
    return wire.start.is_script or _has_own_loop


def note_own_loop() -> None:
    global _has_own_loop
    _has_own_loop = True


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
        calls = list(running_calls.values())
        call = born_in.call if born_in.call in calls or not calls else calls[-1]
        return Scope(call.turn, call) if calls else None
    return None


def current_call() -> Call | None:
    scope = current()
    return scope.call if scope else None


def for_invocation(prompt: str | None, previous_turn: str = "") -> Scope:
    """The scope of an agent that is being invoked. None for `prompt` means that it resumes."""
    if outer := current():
        return Scope(outer.turn, outer.call)
    if not runs_own_loop():
        return Scope(wire.start.turn)
    if prompt is None and previous_turn:
        return Scope(previous_turn)
    return Scope(wire.ask(p.BeginTurn(prompt or "")).result().turn)


@contextlib.contextmanager
def entered(inside: Scope) -> Iterator[None]:
    outer = enter(inside)
    try:
        yield
    finally:
        enter(outer)


@contextlib.contextmanager
def running(call: Call) -> Iterator[None]:
    """Run an allowed call. A question or a sub-agent in it then belongs to it."""
    wire.raise_if_stopped()
    call.running = True
    running_calls[call.id] = call
    try:
        with entered(Scope(call.turn, call)):
            yield
    finally:
        del running_calls[call.id]
        call.running = False


def follow_threads() -> None:
    start = threading.Thread.start

    @functools.wraps(start)
    def start_in_scope(self: threading.Thread) -> None:
        self.__dict__["_mihari_born_in"] = current()
        start(self)

    threading.Thread.start = start_in_scope  # type: ignore[method-assign]


@contextlib.contextmanager
def cancelled_at_stop(also: Callable[[], object] | None = None) -> Iterator[None]:
    """Cancel this task at Stop, so that a tool sees its cancel signal and runs its `finally`."""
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
