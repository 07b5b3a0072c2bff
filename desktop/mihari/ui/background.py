"""Runs blocking calls, such as those of `client`, on other threads than the window's."""

import asyncio
import functools
import gc
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from PySide6.QtCore import QAbstractEventDispatcher
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from mihari.ui.widgets.messages import show_error
from mihari.words import MihariError

P = ParamSpec("P")
T = TypeVar("T")

# Many, so that Stop never queues behind other sessions that are slow to stop.
_threads = ThreadPoolExecutor(max_workers=256)
_tasks: set[asyncio.Task[Any]] = set()


async def call(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `function` on another thread. What it raises is raised here."""
    return await result(_threads.submit(functools.partial(function, *args, **kwargs)))


async def result(future: Future[T]) -> T:
    """Wait for a thread's future."""
    return await asyncio.wrap_future(future)


def spawn(parent: QWidget, work: Coroutine[Any, Any, object]) -> asyncio.Task[bool]:
    """Start `work` from a slot, and show its `MihariError`. The result is whether it succeeded."""
    task = asyncio.ensure_future(_showing_errors(parent, work))
    _tasks.add(task)  # The loop holds its tasks only weakly.
    task.add_done_callback(_tasks.discard)
    return task


def run(
    parent: QWidget, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs
) -> asyncio.Task[bool]:
    """`spawn` one `call`, as in `run(self, client.stop, folder)`. Awaiting it is optional."""
    return spawn(parent, call(function, *args, **kwargs))


async def _showing_errors(parent: QWidget, work: Coroutine[Any, Any, object]) -> bool:
    try:
        await work
    except (MihariError, OSError) as error:
        if isValid(parent):
            show_error(parent, error)
        return False
    return True


def collect_garbage_on_this_thread() -> None:
    """Collect reference cycles only here, between events.

    Python collects on whichever thread is allocating, and Qt crashes if that frees one of its
    objects on another thread than the window's.
    """
    gc.disable()
    QAbstractEventDispatcher.instance().aboutToBlock.connect(_collect_if_due)


def _collect_if_due() -> None:
    due = [count > most for count, most in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))
