"""Where a request stands in the session: its turn, its agent, and who gates its calls."""

import inspect
from collections.abc import Collection
from dataclasses import dataclass

from ..kit import attaching, model_calls, scope, user_code
from ..kit.model_calls import ModelCall
from ..kit.scope import Scope
from ..wire import wire
from . import histories
from .codecs import ModelRequest


@dataclass
class Place:
    scope: Scope
    agent: str = ""
    is_aside: bool = False
    """It is outside any agent's loop, so it counts only in the budgets."""
    is_main: bool = False
    """No adapter is above it, so its reply may be the program's answer."""
    adapter: ModelCall | None = None
    """The model call that an adapter has asked for already."""
    owner: str | None = None
    gated: Collection[str] = ()
    """The tools that an adapter will gate as they start."""
    likely_gated: Collection[str] = ()
    """Those that it gates unless the program does the work in some other way."""
    new_prompt: str | None = None
    """Set until the supervisor has begun a turn for it."""


def find_place(request: ModelRequest, continued: Scope | None) -> Place:
    """`continued` is the scope of the calls whose results this request brings."""
    adapter, inside = model_calls.current(), scope.current()
    is_loop = any(not each.is_hosted for each in request.offers) and not is_for_structure(request)
    if adapter and adapter.asked and not (adapter.asked.aside and is_loop):
        asked = adapter.asked
        place = Place(adapter.scope, asked.agent, asked.aside, False, adapter, asked.owner)
        place.gated = adapter.gated_tools if request.codec else ["?"]
        place.likely_gated = adapter.likely_gated_tools
        return place
    if adapter:
        adapter.give_way()
    if inside and inside.gated_tools is not None:
        return Place(inside, inside.agent, gated=inside.gated_tools)
    if inside:
        return Place(inside, inside.call.tool if inside.call else "", is_aside=not is_loop)
    if not (is_loop or continued) and (attaching.has_seen_agent() or not scope.runs_own_loop()):
        return Place(Scope(""), is_aside=True)
    if continued or not scope.runs_own_loop():
        return Place(continued or Scope(wire.start.turn), is_main=scope.runs_own_loop())
    codec = request.codec
    prompt = histories.text_in(codec, codec.messages_in(request.body)[-1:]) if codec else ""
    return Place(Scope(""), is_main=True, new_prompt=prompt)


def is_for_structure(request: ModelRequest) -> bool:
    """Whether it forces a call of its only tool, and the program has no function of that name."""
    codec, offers = request.codec, request.offers
    if not (codec and len(offers) == 1 and codec.must_call(request.body)):
        return False
    named = (vars(module).get(offers[0].name) for module in user_code.modules())
    return not any(callable(each) and not inspect.isclass(each) for each in named)
