"""Keeping apart the interrupts of parallel calls, in a graph that Mihari drives.

The calls of one `ToolNode` share a list of answers, which LangGraph hands out in the order in
which their threads happen to ask. So each call gets a list and a namespace of its own.
"""

import dataclasses
import itertools
import zlib
from typing import Any

from ..falsy_answer import marked, restored_answer
from .batches import GraphCall
from .checkpoints import JournalCheckpointer

_PAD, _SEND, _RESUME = "__pregel_scratchpad", "__pregel_send", "__resume__"


def add(checkpointer: JournalCheckpointer, call_id: str, answer: Any) -> None:
    known = checkpointer.recall("answers", {})
    checkpointer.remember(answers=known | {call_id: [*known.get(call_id, []), marked(answer)]})


def take_back(checkpointer: JournalCheckpointer, call_id: str) -> None:
    known = checkpointer.recall("answers", {})
    checkpointer.remember(answers=known | {call_id: known.get(call_id, [])[:-1]})


def config_for(call: GraphCall, config: Any, checkpointer: JournalCheckpointer) -> Any:
    """Anything but the config of a node comes back as it is."""
    settings = config.get("configurable") if isinstance(config, dict) else None
    if not isinstance(settings, dict) or _PAD not in settings:
        return config
    pad = dataclasses.replace(
        settings[_PAD],
        resume=list(map(restored_answer, checkpointer.recall("answers", {}).get(call.id, []))),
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
