"""What the supervisor needs to price a Strands model call."""

from typing import Any


def identify(model: Any) -> tuple[str, str]:
    """The model's name, and its provider."""
    config = getattr(model, "config", None) or model.get_config()
    name = config.get("model_id") if isinstance(config, dict) else getattr(config, "model_id", "")
    modules = (kind.__module__ for kind in type(model).__mro__)
    own = next((module for module in modules if module.startswith("strands.models.")), "")
    return str(name or ""), own.rpartition(".")[2]


def usage_of(usage: Any) -> dict[str, int]:
    fresh, output = usage.get("inputTokens") or 0, usage.get("outputTokens") or 0
    read, write = usage.get("cacheReadInputTokens") or 0, usage.get("cacheWriteInputTokens") or 0
    # Only the total tells whether a provider counts cached tokens among its input.
    counted = fresh + output == usage.get("totalTokens") and fresh >= read + write
    total = fresh if counted else fresh + read + write
    return {"input": total, "output": output, "cache_read": read, "cache_write": write}
