"""For test agents: a scripted model that is as strict as a real provider, and a side-effect log.

    agent = Agent(model=Scripted(call("lookup", id=1), [call("a"), call("b")], "Done."), ...)

The n-th step answers the n-th model call since the latest prompt, and the last step repeats.
A step is text, a call, a list of those, or a function from the messages to one of those.
"""

import asyncio
import json
import os
from pathlib import Path

from strands.models import Model

LAST_WORDS = "This is all I found."


def _log(name, value):
    with open(Path(os.environ["TEST_LOGS"], name), "a", encoding="utf-8") as log:
        log.write(json.dumps(value, default=repr) + "\n")


def effect(what):
    """Count a side effect where Mihari has no hand in it."""
    _log("effects", what)


def wait_for(name):
    """Block until the test calls `release(name)`."""
    import time

    while not Path(os.environ["TEST_LOGS"], name).exists():
        time.sleep(0.01)


def call(tool, /, **args):
    return {"name": tool, "input": args}


def _blocks(message, kind):
    return [block[kind] for block in message["content"] if kind in block]


def steps_taken(messages):
    taken = 0
    for message in messages:
        if message["role"] == "assistant":
            taken += 1
        elif not _blocks(message, "toolResult"):
            taken = 0
    return taken


def check_history(messages):
    owed = []
    for index, message in enumerate(messages):
        if message["role"] != ("user", "assistant")[index % 2] or not message["content"]:
            raise ValueError(f"malformed history: message {index} is empty or out of turn")
        if sorted(each["toolUseId"] for each in _blocks(message, "toolResult")) != sorted(owed):
            raise ValueError(f"malformed history: message {index} has the wrong results")
        owed = [each["toolUseId"] for each in _blocks(message, "toolUse")]
    if messages[-1]["role"] != "user":
        raise ValueError("malformed history: it doesn't end with the user")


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
