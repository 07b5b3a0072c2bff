"""The SDK's model for a definition's provider."""

import os
from typing import Any

from strands.models import Model

from ..protocol import ModelPlan

Options = dict[str, Any]


def make_model(plan: ModelPlan, *, has_tools: bool = True) -> Model:
    provider, address = plan.provider.removesuffix("-compatible"), plan.address
    key = os.environ[plan.key_variable] if plan.key_variable else None
    if address:
        # The clients read keys and headers from these, which are not meant for this address.
        for name in [name for name in os.environ if name.startswith(f"{provider.upper()}_")]:
            del os.environ[name]
    given = {"temperature": plan.temperature, "max_tokens": plan.max_tokens}
    tuning: Options = {name: value for name, value in given.items() if value is not None}
    if provider == "openai" and not has_tools:
        from openai import omit

        tuning["tools"] = omit  # The SDK would send an empty list, which servers refuse.
    return _MAKERS[provider](plan, key, tuning)


def _bedrock(plan: ModelPlan, key: str | None, tuning: Options) -> Model:
    import boto3  # type: ignore[import-untyped]
    from strands.models import BedrockModel

    session = boto3.Session(profile_name=plan.profile)
    return BedrockModel(boto_session=session, api_key=key, model_id=plan.id, **tuning)


def _anthropic(plan: ModelPlan, key: str | None, tuning: Options) -> Model:
    from strands.models.anthropic import AnthropicModel

    client = {"auth_token": key} if plan.is_token else _client(plan, key)
    return AnthropicModel(client_args=client, model_id=plan.id, **tuning)


def _openai(plan: ModelPlan, key: str | None, tuning: Options) -> Model:
    from strands.models.openai import OpenAIModel

    if "max_tokens" in tuning and not plan.address:  # Other servers know only the old name.
        tuning["max_completion_tokens"] = tuning.pop("max_tokens")
    return OpenAIModel(client_args=_client(plan, key), model_id=plan.id, params=tuning)


def _ollama(plan: ModelPlan, key: str | None, tuning: Options) -> Model:
    from strands.models.ollama import OllamaModel

    client = {"headers": {"authorization": f"Bearer {key}"}} if key else {}
    return OllamaModel(plan.address, ollama_client_args=client, model_id=plan.id, **tuning)


def _client(plan: ModelPlan, key: str | None) -> Options:
    if plan.address:  # The clients insist on a key, though a local server wants none.
        return {"base_url": plan.address, "api_key": key or "none"}
    return {"api_key": key}


_MAKERS = {"bedrock": _bedrock, "anthropic": _anthropic, "openai": _openai, "ollama": _ollama}
