"""Parallel async calls, when one of them interrupts.

An async `ToolNode` ends at once and leaves the others running, to start them again on resuming.
Here it waits for them, as a sync one does.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from langgraph.errors import GraphInterrupt

from .. import scope
from . import interrupts, runs

_in_flight: dict["asyncio.Future[None]", object] = {}


@contextlib.asynccontextmanager
async def kept_together() -> AsyncIterator[None]:
    run, loop = runs.innermost(), asyncio.get_running_loop()
    if run and run.questions and not run.scope.open:
        raise asyncio.CancelledError  # Middleware held it up, and its node has ended since.
    family = (run, scope.current_call(), loop)
    done = loop.create_future()
    _in_flight[done] = family
    try:
        try:
            yield
        finally:
            del _in_flight[done]
            done.set_result(None)
    except Exception as error:
        if not (isinstance(error, GraphInterrupt) or interrupts.why_unfit(error)):
            raise
        while others := [each for each, theirs in list(_in_flight.items()) if theirs == family]:
            await asyncio.wait(others)
        raise
