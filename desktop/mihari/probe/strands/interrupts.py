"""Which call a Strands interrupt is about."""

from urllib.parse import unquote

from strands.interrupt import Interrupt
from strands.types.interrupt import InterruptResponseContent

from ..kit import questions
from ..kit.questions import Interruption
from ..kit.scope import Scope
from . import traits
from .tracking import existing_tracker

_BEFORE_THE_CALL = ("v1:before_tool_call:", "v1:middleware_execute_tool:")


def trace(interrupt: Interrupt, source: object, inside: Scope) -> Interruption:
    traced = Interruption(interrupt, interrupt.id, interrupt.name, interrupt.reason, inside.turn)
    traced.within = inside.call
    # On its way up from a sub-agent, an id only gains a prefix.
    origins = [each for each in questions.all_pending() if interrupt.id.endswith(each.key)]
    tracker = existing_tracker(source)
    about = unquote(interrupt.id).split(":", 2)[-1]
    own = (
        [call for key, call in tracker.calls.items() if about.startswith(f"{key}:")]
        if tracker
        else []
    )
    origins = [each for each in origins if not own or _lies_within(each, own[0])]
    if origins:
        origin = origins[-1]
        traced.agent, traced.call = origin.agent, origin.call
        traced.gates, traced.free_text = origin.gates, origin.free_text
    elif tracker:
        traced.agent = tracker.label
        if own:
            traced.call = own[0]
            traced.gates = interrupt.id.startswith(_BEFORE_THE_CALL)
            traced.free_text = not traced.gates and traits.wants_free_text(own[0].selected)
    return traced


def _lies_within(interruption: Interruption, outer: object) -> bool:
    """Whether an agent runs inside this call.

    Two sub-agents may use the same ids, so the call that holds each tells them apart.
    """
    call = interruption.call
    while call is not None and call is not outer:
        call = call.parent
    return call is outer or interruption.call is None


def responses(
    interruptions: list[Interruption], *, parkable: bool, restored: bool = False
) -> list[InterruptResponseContent]:
    """Ask a person, and return the prompt that resumes the agent."""
    answers = questions.ask_interrupts(interruptions, parkable=parkable, restored=restored)
    return [
        {"interruptResponse": {"interruptId": each.key, "response": answer.value}}
        for each, answer in zip(interruptions, answers, strict=True)
    ]
