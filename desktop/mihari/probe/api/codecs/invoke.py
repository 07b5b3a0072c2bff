"""Bedrock's InvokeModel, for a model with a format of its own. It is only metered."""

from collections.abc import Mapping

from ...protocol import Json, Usage
from .base import count


def usage_of_invocation(headers: Mapping[str, str], events: list[Json]) -> Usage:
    """From a whole reply's headers, or from a stream's last event."""
    metrics = events[-1].get("amazon-bedrock-invocationMetrics") if events else None
    input, output = (
        int(headers.get(f"x-amzn-bedrock-{kind}-token-count", 0))
        or count(metrics, f"{kind}TokenCount")
        for kind in ("input", "output")
    )
    return Usage(input, output)
