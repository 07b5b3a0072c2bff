"""Tools that the provider runs. They can be decided only before they are offered."""

import os

from .. import protocol as p
from ..kit.requests import SECRET_FIELDS
from ..wire import wire
from .codecs import ModelRequest
from .codecs.base import HostedCall, Offer, without
from .place import Place
from .upstream import Upstream


async def allowed_offers(request: ModelRequest, place: Place, upstream: Upstream) -> list[Offer]:
    """The request's tools without those that are refused. An edited one has a new spec."""
    allowed = []
    for offer in request.offers:
        if offer.is_hosted:
            shown = without(offer.spec, "cache_control", *SECRET_FIELDS)
            tool = p.Proposal(offer.name, shown, {}, os.getcwd(), offer.description, None)
            ask = p.AskOffer(tool, place.scope.turn, place.agent, place.owner is not None)
            verdict = await upstream.wait(wire.ask(ask))
            wire.raise_if_stopped()
            if verdict.args is None:
                continue
            if verdict.args != shown:
                spec = without(offer.spec, *shown) | verdict.args
                offer = Offer(offer.name, spec, is_hosted=True)
        allowed.append(offer)
    return allowed


def report(call: HostedCall, place: Place) -> None:
    parent = place.scope.call.id if place.scope.call else None
    where = (wire.new_id(), place.scope.turn, place.agent, parent)
    wire.tell(p.ProviderCalled(*where, call.name, call.args, call.result, call.failed))
