"""`scripted_model.Scripted` behind the providers' HTTP APIs, in the agent's own process."""

import os

from mock_providers import Call, MockProviders
from traces import LAST_WORDS, log, steps_taken


def _as_messages(turns):
    messages = []
    for turn in turns:
        blocks = [{"toolResult": {"toolUseId": id, "text": text}} for id, text in turn.results]
        blocks += [{"text": text} for text in turn.texts]
        role = "assistant" if turn.role == "assistant" else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    return messages


class Scripted:
    """Once one is made, every provider's default address leads to it."""

    def __init__(self, *steps):
        self._steps = steps
        mock = MockProviders(iter(lambda: self._reply, None)).__enter__()
        os.environ.update(mock.environment())

    def _reply(self, request):
        messages = _as_messages(request.turns)
        log("requests", {"messages": messages, "tools": request.tools if request.may_call else []})
        step = self._steps[min(steps_taken(messages), len(self._steps) - 1)]
        step = step(messages) if callable(step) else step
        parts = step if isinstance(step, list) else [step]
        # Converse can't forbid calls, so there the model heeds the words.
        is_last = not request.may_call or "your last turn" in str(messages[-1])
        if is_last and any(isinstance(part, dict) for part in parts):
            return LAST_WORDS
        return [Call(p["name"], p["input"]) if isinstance(p, dict) else "".join(p) for p in parts]
