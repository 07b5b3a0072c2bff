"""A LangChain tool call and its output: a `ToolMessage`, a `Command` with one, or a bare value."""

import base64
import contextlib
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import ToolOutputMixin

from ..kit.calls import TOO_LARGE, Call, is_too_large
from ..protocol import Json, to_json


@dataclass(eq=False)
class ToolCall(Call):
    ended: bool = False
    output: object = None
    raised: Exception | None = None
    replayable: bool = True

    def finish(self, output: object) -> object:
        """End the call. Returns the output, with what the model must be told about it.

        A bare value is for the node's own code, and is left as it is.
        """
        message = message_in(output)
        content = message.content if message else output
        failed = bool(message and message.status == "error")
        if is_too_large(content):
            content, failed = TOO_LARGE, True
            output = output if message else content
        text = text_of(content)
        notes = self.notes_on(text, failed=failed)
        if message and (notes or content is TOO_LARGE):
            message.content = _joined(content, *notes)
            message.status = "error" if failed else "success"
        self.ended, self.output = True, output
        self.end("error" if failed else "ok", text, self._native(text), _images(content))
        return output

    def fail(self, text: str) -> None:
        self.finish(error_result(self.key, self.tool, text))

    def _native(self, text: str) -> str | None:
        """What restores the output after a restart."""
        return None


def error_result(key: str, tool: str, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=key, name=tool, status="error")


def message_in(output: object) -> ToolMessage | None:
    if isinstance(output, ToolOutputMixin) and hasattr(output, "update"):  # A `Command`.
        output = output.update
        output = output.get("messages") if isinstance(output, dict) else output
    if isinstance(output, list):
        return next(filter(None, map(message_in, reversed(output))), None)
    return output if isinstance(output, ToolMessage) else None


def _is_blocks(content: Json) -> bool:
    return isinstance(content, list) and all(isinstance(b, dict) and "type" in b for b in content)


def _joined(*parts: Json) -> Any:
    if not any(map(_is_blocks, parts)):
        return "\n".join(map(text_of, parts))
    lists = [part if _is_blocks(part) else [{"type": "text", "text": part}] for part in parts]
    return [block for blocks in lists for block in blocks]


def text_of(content: Json) -> str:
    if content and _is_blocks(content):
        return "\n".join(str(block.get("text", f"[{block['type']}]")) for block in content)
    return content if isinstance(content, str) else to_json(content)


def _images(content: Json) -> list[tuple[str, bytes]]:
    images = []
    for block in content if _is_blocks(content) else []:
        if block["type"] == "image":
            with contextlib.suppress(KeyError, ValueError):  # It is a link, or damaged.
                kind = block["mime_type"].removeprefix("image/")
                images.append((kind, base64.b64decode(block["base64"])))
    return images
