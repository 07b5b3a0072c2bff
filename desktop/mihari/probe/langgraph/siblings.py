"""Parallel async calls, when one of them interrupts or fails.

An async `ToolNode` ends at once and leaves the others running, to start them again on resuming or
on a retry. Here it waits for them, as a sync one does: after a failure, only for those that Mihari
has held up, whose questions would otherwise be put twice.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from langgraph.errors import GraphInterrupt

from .. import scope
from . import interrupts, runs

_in_flight: dict["asyncio.Future[None]", object] = {}
_at_gate: set["asyncio.Future[None]"] = set()


@contextlib.asynccontextmanager
async def kept_together() -> AsyncIterator[Callable[[], None]]:
    """Gives what to call once the gate has let the call through."""
    run, loop = runs.innermost(), asyncio.get_running_loop()
    if run and run.questions and not run.scope.open:
        raise asyncio.CancelledError  # Middleware held it up, and its node has ended since.
    family = (run, scope.current_call(), loop)
    done = loop.create_future()
    _in_flight[done] = family
    _at_gate.add(done)
    try:
        try:
            yield lambda: _at_gate.discard(done)
        finally:
            _at_gate.discard(done)
            del _in_flight[done]
            done.set_result(None)
    except Exception as error:
        will_resume = isinstance(error, GraphInterrupt) or interrupts.why_unfit(error)
        while others := [each for each in _members(family) if will_resume or each in _at_gate]:
            await asyncio.wait(others)
        raise


def _members(family: object) -> list["asyncio.Future[None]"]:
    return [each for each, theirs in list(_in_flight.items()) if theirs == family]
