"""Deciding the calls in a reply, before the program sees them."""

import os

from .. import protocol as p
from ..kit.calls import Call, resolved_paths
from ..protocol import Json
from ..wire import wire
from . import open_calls
from .codecs import ModelRequest
from .codecs.base import Codec, ToolUse
from .histories import Round
from .place import Place, is_for_structure
from .upstream import Upstream

_MALFORMED = "Not run: the arguments of this call are not a JSON object."


async def decide(
    round: Round, request: ModelRequest, place: Place, upstream: Upstream, asked: list[Json]
) -> None:
    """Fill in a round's refusals and edits. `asked` are the messages of the program's request."""
    assert request.codec
    calls: dict[int, Call] = {}
    for at, use in enumerate(round.uses):
        call = _call_for(use, request, place)
        if not await _is_ours(call, request, place, upstream):
            continue
        if isinstance(use.args, dict):
            calls[at] = call
        else:  # A lenient program might make of them what no rule has seen.
            _refuse_malformed(round, at, call, request.codec)
    # None is on record as started while the reply is still held for another.
    for only_decide in (True, False) if len(calls) > 1 else (False,):
        asks = {at: call.permission(only_decide=only_decide) for at, call in calls.items()}
        try:
            for at, ask in asks.items():
                if refusal := await upstream.wait(ask):
                    round.refusals[at] = refusal
                    calls.pop(at).end("error", refusal)
        finally:
            for ask in asks.values():
                ask.cancel()
    wire.raise_if_stopped()
    for at, call in calls.items():
        use = round.uses[at]
        if call.args != use.args:
            round.edits[at] = call.args
            round.remarks += call.notes_on("", failed=False)
        open_calls.add(call, ToolUse(use.id, use.name, call.args, use.block), place.scope, asked)
        if place.adapter:
            place.adapter.passed_on_tools.add(use.name)


def _call_for(use: ToolUse, request: ModelRequest, place: Place) -> Call:
    call = Call(use.id, place.scope.turn, place.agent, place.scope.call, place.owner)
    call.tool, call.args, call.is_from_api = use.name, use.args, True
    if offer := next((each for each in request.offers if each.name == use.name), None):
        call.description = offer.description
        call.schema = offer.schema if isinstance(offer.schema, dict) else None
    return call


async def _is_ours(call: Call, request: ModelRequest, place: Place, upstream: Upstream) -> bool:
    """Whether to decide a call here. A rule against it outweighs a guess that there is no need."""
    if call.tool in place.gated:
        return False
    is_likely_gated = call.tool in place.likely_gated
    if not (is_likely_gated or is_for_structure(request)):
        return True
    paths = resolved_paths(call.args, call.schema)
    proposal = p.Proposal(call.tool, call.args, paths, os.getcwd(), "", call.schema)
    ruled = await upstream.wait(wire.ask(p.AskRules(proposal)))
    return ruled.is_named if is_for_structure(request) else ruled.is_denied


def _refuse_malformed(round: Round, at: int, call: Call, codec: Codec) -> None:
    call.end("error", _MALFORMED)
    round.refusals[at] = _MALFORMED
    codec.set_args(round.uses[at], {})  # Or the provider would refuse its own reply.
