"""The SDK's model for a definition's provider."""

import os
from typing import Any

from strands.models import Model


def make_model(plan: dict[str, Any], *, has_tools: bool = True) -> Model:
    provider, address = plan["provider"].removesuffix("-compatible"), plan["address"]
    key = os.environ[plan["key_variable"]] if plan["key_variable"] else None
    if address:
        # The clients read keys and headers from these, which are not meant for this address.
        for name in [name for name in os.environ if name.startswith(f"{provider.upper()}_")]:
            del os.environ[name]
    tuning = {name: plan[name] for name in ("temperature", "max_tokens") if plan[name] is not None}
    if provider == "openai" and not has_tools:
        from openai import omit

        tuning["tools"] = omit  # The SDK would send an empty list, which servers refuse.
    return _MAKERS[provider](plan, key, tuning)


def _bedrock(plan: dict[str, Any], key: str | None, tuning: dict[str, Any]) -> Model:
    import boto3  # type: ignore[import-untyped]
    from strands.models import BedrockModel

    session = boto3.Session(profile_name=plan["profile"])
    return BedrockModel(boto_session=session, api_key=key, model_id=plan["id"], **tuning)


def _anthropic(plan: dict[str, Any], key: str | None, tuning: dict[str, Any]) -> Model:
    from strands.models.anthropic import AnthropicModel

    client = {"auth_token": key} if plan["is_token"] else _client(plan, key)
    return AnthropicModel(client_args=client, model_id=plan["id"], **tuning)


def _openai(plan: dict[str, Any], key: str | None, tuning: dict[str, Any]) -> Model:
    from strands.models.openai import OpenAIModel

    if "max_tokens" in tuning and not plan["address"]:  # Other servers know only the old name.
        tuning["max_completion_tokens"] = tuning.pop("max_tokens")
    return OpenAIModel(client_args=_client(plan, key), model_id=plan["id"], params=tuning)


def _ollama(plan: dict[str, Any], key: str | None, tuning: dict[str, Any]) -> Model:
    from strands.models.ollama import OllamaModel

    client = {"headers": {"authorization": f"Bearer {key}"}} if key else {}
    return OllamaModel(plan["address"], ollama_client_args=client, model_id=plan["id"], **tuning)


def _client(plan: dict[str, Any], key: str | None) -> dict[str, Any]:
    if plan["address"]:  # The clients insist on a key, though a local server wants none.
        return {"base_url": plan["address"], "api_key": key or "none"}
    return {"api_key": key}


_MAKERS = {"bedrock": _bedrock, "anthropic": _anthropic, "openai": _openai, "ollama": _ollama}
