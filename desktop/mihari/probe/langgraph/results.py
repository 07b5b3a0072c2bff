"""What a tool gave back: a `ToolMessage`, a `Command` that holds one, or a bare value."""

import base64
import builtins
import contextlib
from typing import TYPE_CHECKING, Any

from langchain_core.messages import ToolMessage
from langgraph.types import Command

from ..calls import LARGEST_RESULT, TOO_LARGE, size_of
from ..wire import Message, to_json
from .packing import pack, unpack

if TYPE_CHECKING:
    from .batches import GraphCall


def error(key: str, tool: str, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=key, name=tool, status="error")


def message_in(output: Any) -> ToolMessage | None:
    if isinstance(output, Command):
        output = output.update
        output = output.get("messages") if isinstance(output, dict) else output
    if isinstance(output, list):
        return next(filter(None, map(message_in, reversed(output))), None)
    return output if isinstance(output, ToolMessage) else None


def finish(call: "GraphCall", output: Any) -> Any:
    """End the call. Returns the output, with what the model must be told about it.

    A bare value is for the node's own code, and is left as it is.
    """
    message = message_in(output)
    content = message.content if message else output
    failed = bool(message and message.status == "error")
    if size_of(content) > LARGEST_RESULT:
        content, failed = TOO_LARGE, True
        output = output if message else content
    text = text_of(content)
    notes = call.notes_on(text, failed=failed)
    if message and (notes or content is TOO_LARGE):
        message.content, message.status = _joined(content, *notes), "error" if failed else "success"
    call.ended, call.output = True, output
    call.end("error" if failed else "ok", text, _native(call, output, text), _images(content))
    return output


def on_record(record: Message) -> Any:
    """The output of a call from before a restart."""
    if record["native"]:
        return unpack(record["native"])
    message = error(record["key"], record["tool"], record["result"])
    message.status = "success" if record["outcome"] == "ok" else "error"
    return message


def exception_on_record(record: Message) -> Exception | None:
    """What the tool raised, as near as its text allows: a node may be waiting to catch it."""
    if record["outcome"] != "error" or record["native"]:
        return None
    name, _, text = record["result"].partition(": ")
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception):
        with contextlib.suppress(TypeError):
            return kind(text)
    return RuntimeError(record["result"])


def _native(call: "GraphCall", output: Any, text: str) -> str | None:
    """Where its text alone would not restore it."""
    is_plain = isinstance(output, ToolMessage) and output.content == text
    if call.owner is not None and not call.raised and not (is_plain and output.artifact is None):
        with contextlib.suppress(TypeError):
            return pack(output)
    return None


def _is_blocks(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(b, dict) and "type" in b for b in content)


def _joined(*parts: Any) -> Any:
    if not any(map(_is_blocks, parts)):
        return "\n".join(map(text_of, parts))
    lists = [part if _is_blocks(part) else [{"type": "text", "text": part}] for part in parts]
    return [block for blocks in lists for block in blocks]


def text_of(content: Any) -> str:
    if content and _is_blocks(content):
        return "\n".join(str(block.get("text", f"[{block['type']}]")) for block in content)
    return content if isinstance(content, str) else to_json(content)


def _images(content: Any) -> list[tuple[str, bytes]]:
    images = []
    for block in content if _is_blocks(content) else []:
        if block["type"] == "image":
            with contextlib.suppress(KeyError, ValueError):  # It is a link, or damaged.
                kind = block["mime_type"].removeprefix("image/")
                images.append((kind, base64.b64decode(block["base64"])))
    return images
