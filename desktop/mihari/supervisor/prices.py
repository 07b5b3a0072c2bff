"""What a model call cost, worked out offline."""

import contextlib
import functools
import importlib
import ipaddress
import re
import threading
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from mihari.session.options import Price
from mihari.session.records import Usage

_LOCAL_PROVIDERS = {"ollama", "llamacpp", "scripted"}
_PROVIDER_IDS = {
    "bedrock": "aws",
    "anthropic": "anthropic",
    "gemini": "google",
    "vertex_ai": "google",
    "openrouter": "openrouter",
    "azure": "azure",
    "groq": "groq",
}
_ONLY_HOSTED = re.compile(r"(?<![a-z])(?:gpt-(?!oss)|chatgpt|o\d|claude|gemini|grok|nova-)")
"""Models that nobody runs at home. At a private address, a gateway is passing them on."""


class Model(NamedTuple):
    name: str
    provider: str
    address: str = ""
    """Empty until a request has been seen."""

    @property
    def is_local(self) -> bool:
        prefix = self.name.partition("/")[0]
        if self.provider in _LOCAL_PROVIDERS or prefix in ("ollama", "ollama_chat", "lm_studio"):
            return True
        is_hosted = self.provider == "bedrock" or prefix in _PROVIDER_IDS
        return _is_private(self.address) and not (is_hosted or _ONLY_HOSTED.search(self.name))

    @property
    def has_price_list(self) -> bool:
        return bool(self.name) and not self.is_local


@functools.lru_cache(maxsize=64)
def _is_private(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    with contextlib.suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    return bool(host) and ("." not in host or host.endswith((".local", ".internal", ".localhost")))


@functools.lru_cache(maxsize=64)
def is_known(model: Model, own_price: Price | None) -> bool:
    return cost_of(Usage(input=1, output=1), model, own_price) is not None


@functools.cache
def load_in_background() -> None:
    """The price list is slow to import, so do that while the first model call is under way."""
    threading.Thread(
        target=importlib.import_module, args=["genai_prices.data"], daemon=True
    ).start()


def cost_of(usage: Usage, model: Model, own_price: Price | None) -> float | None:
    """US dollars, or None where the price is unknown."""
    if not usage.input + usage.output:
        return None
    if own_price:
        cached = own_price.input if own_price.cached is None else own_price.cached
        fresh = (usage.input - usage.cache_read) * own_price.input
        return (fresh + usage.cache_read * cached + usage.output * own_price.output) / 1e6
    if not model.has_price_list or (listing := _listing(model)) is None:
        return None
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    with contextlib.suppress(ValueError):  # The counts contradict each other.
        return float(
            genai_prices.calc_price(counted, listing[0], provider_id=listing[1]).total_price
        )
    return None


@functools.lru_cache(maxsize=64)
def context_window(model: Model) -> int:
    """How many tokens the model takes; 0 if that is unknown."""
    if not model.has_price_list or (listing := _listing(model)) is None:
        return 0
    from genai_prices import data_snapshot

    _, listed = data_snapshot.get_snapshot().find_provider_model(listing[0], None, listing[1], None)
    return listed.context_window or 0


@functools.lru_cache(maxsize=64)
def _listing(model: Model) -> tuple[str, str] | None:
    """The model's name in the price list, and its provider's."""
    from genai_prices import data_snapshot

    for name, provider, address in _guesses(model):
        with contextlib.suppress(LookupError):
            found, _ = data_snapshot.get_snapshot().find_provider_model(
                name, None, provider, address
            )
            return name, found.id
    return None


def _guesses(model: Model) -> Iterator[tuple[str, str | None, str | None]]:
    """The surest first: by the address, by a prefix such as LiteLLM's, by the client, by name."""
    prefix, _, rest = model.name.partition("/")
    name = model.name.rpartition("/")[2]
    if model.address:
        yield from ((each, None, model.address) for each in (model.name, name))
    if rest and prefix in _PROVIDER_IDS:
        yield from ((each, _PROVIDER_IDS[prefix], None) for each in (rest, name))
    yield name, _PROVIDER_IDS.get(model.provider), None
    if rest:
        yield model.name, "openrouter", None
