"""Which call a Strands interrupt is about."""

from typing import Any
from urllib.parse import unquote

from .. import people
from ..people import Interruption
from ..scope import Scope
from . import traits
from .watch import Watch

_BEFORE_THE_CALL = ("v1:before_tool_call:", "v1:middleware_execute_tool:")


def trace(interrupt: Any, source: Any, inside: Scope) -> Interruption:
    traced = Interruption(interrupt, interrupt.id, interrupt.name, interrupt.reason, inside.task)
    traced.within = inside.call
    # On its way up from a sub-agent, an id only gains a prefix.
    below = [each for group in list(people.pending.values()) for each in group]
    origins = [each for each in below if interrupt.id.endswith(each.key)]
    watch: Watch | None = source.__dict__.get("_mihari")
    about = unquote(interrupt.id).split(":", 2)[-1]
    own = (
        [call for key, call in watch.calls.items() if about.startswith(f"{key}:")] if watch else []
    )
    origins = [each for each in origins if not own or _lies_within(each, own[0])]
    if origins:
        origin = origins[-1]
        traced.agent, traced.call = origin.agent, origin.call
        traced.gates, traced.free_text = origin.gates, origin.free_text
    elif watch:
        traced.agent = watch.label
        if own:
            traced.call = own[0]
            traced.gates = interrupt.id.startswith(_BEFORE_THE_CALL)
            traced.free_text = not traced.gates and traits.wants_free_text(own[0].selected)
    return traced


def _lies_within(interruption: Interruption, outer: object) -> bool:
    """Two sub-agents may use the same ids, so the call that holds each tells them apart."""
    call = interruption.call
    while call is not None and call is not outer:
        call = call.parent
    return call is outer or interruption.call is None


def responses(interruptions: list[Interruption], *, parkable: bool, restored: bool = False) -> Any:
    """Ask a person, and return the prompt that resumes the agent."""
    values = people.ask_interrupts(interruptions, parkable=parkable, restored=restored)
    return [
        {"interruptResponse": {"interruptId": each.key, "response": value}}
        for each, value in zip(interruptions, values, strict=True)
    ]
