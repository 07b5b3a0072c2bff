"""Parallel calls of one `ToolNode`, when one of them interrupts or fails."""

import asyncio
import contextlib
import dataclasses
import itertools
import zlib
from collections.abc import AsyncIterator, Callable

from langgraph.errors import GraphInterrupt

from ..kit import scope
from ..kit.falsy_answer import with_false_noes
from ..protocol import Json
from . import interrupts, runs
from .checkpoints import JournalCheckpointer
from .graph_call import GraphCall

_PAD, _SEND, _RESUME = "__pregel_scratchpad", "__pregel_send", "__resume__"

_in_flight: dict["asyncio.Future[None]", object] = {}
_at_gate: set["asyncio.Future[None]"] = set()


@contextlib.asynccontextmanager
async def kept_together() -> AsyncIterator[Callable[[], None]]:
    """Make an async call that raises wait for its siblings, as a sync one does.

    An async `ToolNode` would end at once, and start the others again on resuming or on a retry.
    After a failure it waits only for those at the gate, whose questions would be put twice.
    Gives what to call once the gate has let the call through.
    """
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


def add_answer(checkpointer: JournalCheckpointer, call_id: str, answer: Json) -> None:
    known = checkpointer.recall("answers", {})
    checkpointer.remember(answers=known | {call_id: [*known.get(call_id, []), answer]})


def take_back_answer(checkpointer: JournalCheckpointer, call_id: str) -> None:
    known = checkpointer.recall("answers", {})
    checkpointer.remember(answers=known | {call_id: known.get(call_id, [])[:-1]})


def config_for(call: GraphCall, config: Json, checkpointer: JournalCheckpointer) -> Json:
    """Give a call its own list of answers and its own namespace, in a graph that Mihari drives.

    LangGraph would hand the node's answers out in the order in which threads happen to ask.
    Anything but the config of a node comes back as it is.
    """
    settings = config.get("configurable") if isinstance(config, dict) else None
    if not isinstance(settings, dict) or _PAD not in settings:
        return config
    pad = dataclasses.replace(
        settings[_PAD],
        resume=with_false_noes(list(checkpointer.recall("answers", {}).get(call.id, []))),
        interrupt_counter=itertools.count().__next__,
        subgraph_counter=itertools.count().__next__,
        get_null_resume=lambda *_: None,
    )
    own = {
        _PAD: pad,
        _SEND: lambda writes: settings[_SEND]([each for each in writes if each[0] != _RESUME]),
        # LangGraph itself tells the subgraphs of one node apart by a number.
        "checkpoint_ns": f"{settings['checkpoint_ns']}|{zlib.crc32(call.id.encode())}",
    }
    return {**config, "configurable": {**settings, **own}}
