"""A model that follows a script, so that the demos need no key and no network.

To try a demo on a real model, give its `Agent` another `model`.
"""

import asyncio
import json
import os
import re
import uuid
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any

from strands.models import Model

PACE = float(os.environ.get("MIHARI_DEMO_PACE", "1"))
"""1 is slow enough to watch; 0 is as fast as it goes."""


@dataclass
class Situation:
    """What the model can see of the task in hand."""

    prompt: str
    results: list[str]
    """What its calls have returned since that prompt."""
    has_tools: bool

    def pick(self, english: str, japanese: str) -> str:
        return japanese if re.search("[ぁ-ヿ]", self.prompt) else english


@dataclass
class Reply:
    text: str
    tool: str | None = None
    args: dict[str, Any] | None = None


class ScriptedModel(Model):
    def __init__(self, script: Callable[[Situation], Reply]) -> None:
        self._script = script

    def get_config(self) -> dict[str, Any]:
        return {"model_id": "scripted"}

    def update_config(self, **config: Any) -> None:
        """There is nothing to configure."""

    def structured_output(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("The scripted model has no structured output.")

    async def stream(
        self, messages: Any, tool_specs: Any = None, *_: Any, **__: Any
    ) -> AsyncIterator[Any]:
        reply = self._script(_situation(messages, bool(tool_specs)))
        await asyncio.sleep(0.4 * PACE)
        yield {"messageStart": {"role": "assistant"}}
        for piece in re.findall(r".{1,4}", reply.text, re.DOTALL):
            await asyncio.sleep(0.04 * PACE)
            yield {"contentBlockDelta": {"delta": {"text": piece}}}
        yield {"contentBlockStop": {}}
        if reply.tool:
            use = {"name": reply.tool, "toolUseId": uuid.uuid4().hex}
            yield {"contentBlockStart": {"start": {"toolUse": use}}}
            yield {
                "contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(reply.args or {})}}}
            }
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if reply.tool else "end_turn"}}
        read, written = len(str(messages)) // 4, len(str(reply)) // 4
        usage = {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 0}}}


def _situation(messages: Any, has_tools: bool) -> Situation:
    situation = Situation("", [], has_tools)
    for message in messages:
        results = [block["toolResult"] for block in message["content"] if "toolResult" in block]
        for result in results:
            situation.results.append(" ".join(part.get("text", "") for part in result["content"]))
        if message["role"] == "user" and not results:
            text = message["content"][0].get("text", "")
            if not text.startswith("Continue with the task"):
                situation.prompt = text
            situation.results = []
    return situation


def in_language(agent: Any, english: str, japanese: str) -> str:
    """The one that matches the agent's prompt."""
    return _situation(agent.messages, has_tools=True).pick(english, japanese)
