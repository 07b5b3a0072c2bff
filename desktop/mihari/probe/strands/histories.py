"""Making a cut-off history into one that a strict provider accepts."""

from collections.abc import Callable
from typing import Any

from ..turns import BREAK, LOST
from .watch import requested_keys


def text_result(key: str, text: str, status: str = "error") -> Any:
    return {"toolUseId": key, "status": status, "content": [{"text": text}]}


def closing(messages: list[Any], result_for: Callable[[str], Any]) -> list[Any]:
    """What must be added before a new prompt: every call's result, then a turn of the model's."""
    added = []
    if keys := requested_keys(messages):
        added.append({"role": "user", "content": [{"toolResult": result_for(key)} for key in keys]})
    if added or (messages and messages[-1]["role"] == "user"):
        added.append({"role": "assistant", "content": [{"text": BREAK}]})
    return added


def paired(messages: list[Any]) -> list[Any]:
    """Mend the gaps that a damaged record leaves. A sound history comes back as it is."""
    mended: list[Any] = []
    for message in messages:
        owed = requested_keys(mended)
        results = {
            block["toolResult"]["toolUseId"]
            for block in message["content"]
            if "toolResult" in block
        }
        if results != set(owed):
            lost = [{"toolResult": text_result(key, LOST)} for key in owed]
            if message["role"] == "assistant":
                mended.append({"role": "user", "content": lost})
            else:
                rest = [block for block in message["content"] if "toolResult" not in block]
                message = {**message, "content": lost + rest or [{"text": LOST}]}
                if mended and not owed and mended[-1]["role"] == "user":
                    mended += closing(mended, lambda key: None)
        mended.append(message)
    return mended


def keep_task(messages: list[Any], task: str) -> None:
    """A sliding window drops the prompt first, and leaves a history that no user began."""
    if messages and messages[0]["role"] == "assistant" and task:
        messages.insert(0, {"role": "user", "content": [{"text": task}]})
