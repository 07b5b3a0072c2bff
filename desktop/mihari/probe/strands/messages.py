"""Strands' messages: reading them, adding to them, and mending a history that was cut off."""

from collections.abc import Callable

from strands.types.content import ContentBlock, Message, Messages
from strands.types.tools import ToolResult, ToolResultStatus

from ..kit import histories
from ..kit.histories import BREAK, LOST


class _Format:
    def reply(self, text: str) -> Message:
        return {"role": "assistant", "content": [{"text": text}]}

    def is_reply(self, message: Message) -> bool:
        return message["role"] == "assistant"

    def call_ids(self, reply: Message) -> list[str]:
        return [each["toolUse"]["toolUseId"] for each in reply["content"] if "toolUse" in each]

    def result_ids(self, message: Message) -> list[str]:
        blocks = message["content"]
        return [each["toolResult"]["toolUseId"] for each in blocks if "toolResult" in each]

    def with_lost(self, reply: Message, ids: list[str], following: Messages) -> Messages:
        lost = _with_results([text_result(id, LOST) for id in ids])
        if not following or self.is_reply(following[0]):
            return [lost, *following]
        first, *rest = following
        return [{**first, "content": lost["content"] + first["content"]}, *rest]


FORMAT = _Format()


def text_result(key: str, text: str, status: ToolResultStatus = "error") -> ToolResult:
    return {"toolUseId": key, "status": status, "content": [{"text": text}]}


def _with_results(results: list[ToolResult]) -> Message:
    return {"role": "user", "content": [{"toolResult": each} for each in results]}


def requested_keys(messages: Messages) -> list[str]:
    """The ids of the calls that the last message asks for."""
    return FORMAT.call_ids(messages[-1]) if messages else []


def closing(messages: Messages, result_for: Callable[[str], ToolResult]) -> Messages:
    """What must be added before a new prompt."""
    results = list(map(result_for, requested_keys(messages)))
    return histories.closing(FORMAT, messages, [_with_results(results)] if results else [])


def mended(messages: Messages) -> Messages:
    """Close the gaps that a damaged record leaves. A sound history comes back as it is."""
    kept: Messages = []
    for message in messages:
        asked = requested_keys(kept)
        if set(FORMAT.result_ids(message)) <= set(asked):
            kept.append(message)
            continue
        if kept and not FORMAT.is_reply(kept[-1]):
            kept.append(FORMAT.reply(BREAK))
        blocks = [each for each in message["content"] if not _is_stray(each, asked)]
        kept.append({**message, "content": blocks or ([] if asked else [{"text": LOST}])})
    return histories.paired(FORMAT, kept)


def _is_stray(block: ContentBlock, asked: list[str]) -> bool:
    return "toolResult" in block and block["toolResult"]["toolUseId"] not in asked


def add_notes(messages: Messages, notes: list[str], trailing: int = 0) -> None:
    """Put the supervisor's notes in the last user message, before its `trailing` blocks."""
    if not messages or messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": []})
    content = messages[-1]["content"]
    at = len(content) - trailing
    added: list[ContentBlock] = [{"text": note} for note in notes]
    messages[-1]["content"] = [*content[:at], *added, *content[at:]]


def keep_prompt(messages: Messages, prompt: str) -> None:
    """Put the prompt back if a sliding window has dropped it."""
    if messages and messages[0]["role"] == "assistant" and prompt:
        messages.insert(0, {"role": "user", "content": [{"text": prompt}]})
