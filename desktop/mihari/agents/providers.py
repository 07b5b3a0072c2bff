"""Where a model can come from."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from mihari.words import MihariError, tr

ProviderName = Literal["bedrock", "anthropic", "openai", "openai-compatible", "ollama"]


@dataclass(frozen=True)
class Provider:
    title: str
    key_variable: str | None
    """Holds the key for the provider's own address, and is sent to no other."""
    needs_key: bool
    example_model: str


def providers() -> dict[ProviderName, Provider]:
    return {
        "ollama": Provider("Ollama", None, False, "qwen3:8b"),
        "anthropic": Provider("Anthropic", "ANTHROPIC_API_KEY", True, "claude-sonnet-4-6"),
        "openai": Provider("OpenAI", "OPENAI_API_KEY", True, "gpt-4o"),
        "bedrock": Provider(
            "Amazon Bedrock",
            "AWS_BEARER_TOKEN_BEDROCK",
            False,
            "global.anthropic.claude-sonnet-4-6",
        ),
        "openai-compatible": Provider(tr("OpenAI-compatible server"), None, False, "qwen3-8b"),
    }


def check_address(address: str) -> None:
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or address.split() != [address]:
        raise MihariError("Give a whole address, such as http://localhost:1234/v1.")
    if parts.username or parts.password or parts.query:
        raise MihariError("Leave passwords and parameters out of the address.")


def installed_models(address: str | None = None) -> list[str]:
    """Ask Ollama: at `address`, else at OLLAMA_HOST, else on this computer."""
    import httpx
    import ollama

    if address:
        check_address(address)
    try:
        # With no header of ours, the client would send OLLAMA_API_KEY to any address.
        headers = {"authorization": "Bearer none"} if address else {}
        listed = ollama.Client(address, headers=headers, timeout=5).list().models
    except (OSError, ValueError, TypeError, httpx.HTTPError, ollama.ResponseError):
        raise MihariError("Ollama does not answer. Start it, or check its address.") from None
    return sorted(each.model for each in listed if each.model)
