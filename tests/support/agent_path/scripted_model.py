"""For test agents: a scripted model that is as strict as a real provider, and a side-effect log.

    agent = Agent(model=Scripted(call("lookup", id=1), [call("a"), call("b")], "Done."), ...)

The n-th step answers the n-th model call since the latest prompt, and the last step repeats.
A step is text, a call, a list of those, or a function from the messages to one of those.
"""

import asyncio
import json

from strands.models import Model
from traces import LAST_WORDS, call, check_history, effect, steps_taken, wait_for
from traces import log as _log

__all__ = ["LAST_WORDS", "Scripted", "call", "effect", "steps_taken", "wait_for"]


class Scripted(Model):
    def __init__(self, *steps, model_id="scripted", tokens=(100, 10), obedient=True, log=True):
        self.steps, self.tokens, self.obedient, self.log = steps, tokens, obedient, log
        self.config = {"model_id": model_id}

    def get_config(self):
        return self.config

    def update_config(self, **config):
        self.config.update(config)

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, *args, **kwargs):
        if self.log:
            tools = [spec["name"] for spec in tool_specs or []]
            _log("requests", {"messages": messages, "tools": tools})
            check_history(messages)
        step = self.steps[min(steps_taken(messages), len(self.steps) - 1)]
        step = step(messages) if callable(step) else step
        step = await step if asyncio.iscoroutine(step) else step
        parts = step if isinstance(step, list) else [step]
        calls = [part for part in parts if isinstance(part, dict) and "name" in part]
        if calls and not tool_specs and self.obedient:
            parts, calls = [LAST_WORDS], []
        yield {"messageStart": {"role": "assistant"}}
        for index, part in enumerate(parts):
            for event in _events(part, index):
                yield event
                await asyncio.sleep(0)
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}}
        read, written = self.tokens
        usage = {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 0}}}


def _events(part, index):
    if isinstance(part, dict) and "name" in part:
        # The same ids at every step, as some providers give them.
        use = {"name": part["name"], "toolUseId": part.get("id", f"call_{index}")}
        yield {"contentBlockStart": {"start": {"toolUse": use}}}
        yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(part["input"])}}}}
    elif isinstance(part, dict):
        for key, value in part.items():
            yield {"contentBlockDelta": {"delta": {"reasoningContent": {key: value}}}}
    else:
        for text in [part] if isinstance(part, str) else part:
            yield {"contentBlockDelta": {"delta": {"text": text}}}
