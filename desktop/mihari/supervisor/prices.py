"""What a model call cost, worked out offline."""

import functools
import importlib
import threading

from mihari.session.options import Price
from mihari.session.records import Usage

_LOCAL_PROVIDERS = {"ollama", "llamacpp", "scripted"}
_PROVIDER_IDS = {"bedrock": "aws", "anthropic": "anthropic", "gemini": "google"}


def is_local(provider: str) -> bool:
    return provider in _LOCAL_PROVIDERS


def has_price_list(model: str, provider: str) -> bool:
    return bool(model) and not is_local(provider)


@functools.lru_cache(maxsize=64)
def is_known(model: str, provider: str, own_price: Price | None) -> bool:
    return cost_of(Usage(input=1, output=1), model, provider, own_price) is not None


@functools.cache
def load_in_background() -> None:
    """The price list is slow to import, so do that while the first model call is under way."""
    threading.Thread(
        target=importlib.import_module, args=["genai_prices.data"], daemon=True
    ).start()


def cost_of(usage: Usage, model: str, provider: str, own_price: Price | None) -> float | None:
    """US dollars, or None where the price is unknown."""
    if not usage.input + usage.output:
        return None
    if own_price:
        cached = own_price.input if own_price.cached is None else own_price.cached
        fresh = (usage.input - usage.cache_read) * own_price.input
        return (fresh + usage.cache_read * cached + usage.output * own_price.output) / 1e6
    if not has_price_list(model, provider):
        return None
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    # An OpenAI-compatible address may serve anyone's model, so there the name alone decides.
    name = model.rpartition("/")[2]
    try:
        price = genai_prices.calc_price(counted, name, provider_id=_PROVIDER_IDS.get(provider))
    except (LookupError, ValueError):
        return None
    return float(price.total_price)
