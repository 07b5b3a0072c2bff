"""A graph's tool call and its output: a `ToolMessage`, a `Command` with one, or a bare value."""

import base64
import builtins
import contextlib
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langgraph.types import Command

from ..kit.calls import TOO_LARGE, Call, is_too_large
from ..protocol import Json, PastCall, to_json
from .serializing import pack, unpack
from .tool_inputs import ToolInput


@dataclass(eq=False)
class GraphCall(Call):
    asked_at: int | None = None
    """The step at which the model, or a node, asked for it."""
    reached_at: int | None = None
    """The step at which it last came to the gate."""
    node: str = ""
    given: str = ""
    """A digest of the arguments that it came with, before any edit."""
    injected: str = ""
    """A digest of those that are hidden from the model."""
    taken_by: object = None
    """The run in which it came."""
    known: bool = False
    """The supervisor has heard of it."""
    ended: bool = False
    output: object = None
    raised: Exception | None = None
    replayable: bool = True

    def is_same(self, input: ToolInput) -> bool:
        has_same_args = self.given == input.digest or self.args == input.shown
        return self.tool == input.tool and has_same_args and self.injected in ("", input.injected)

    def report(self) -> None:
        self.known = True
        super().report()

    @property
    def is_in_history(self) -> bool:
        """Whether a message asks for it. If not, its node may ask for another next time."""
        return self.asked_at is None or self.asked_at != self.reached_at

    @property
    def parkable(self) -> bool:
        return super().parkable and self.is_in_history

    @property
    def place(self) -> dict[str, Json]:
        """What is kept of it beside its step's checkpoint."""
        names = ("key", "tool", "node", "given", "injected", "is_in_history")
        return {name: getattr(self, name) for name in names}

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
        """The output, where its text alone would not restore it."""
        output = self.output
        is_plain = (
            isinstance(output, ToolMessage) and output.content == text and output.artifact is None
        )
        if self.owner is not None and not self.raised and not is_plain:
            with contextlib.suppress(TypeError):
                return pack(output)
        return None


def error_result(key: str, tool: str, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=key, name=tool, status="error")


def message_in(output: object) -> ToolMessage | None:
    if isinstance(output, Command):
        output = output.update
        output = output.get("messages") if isinstance(output, dict) else output
    if isinstance(output, list):
        return next(filter(None, map(message_in, reversed(output))), None)
    return output if isinstance(output, ToolMessage) else None


def output_on_record(record: PastCall) -> object:
    """The output of a call from before a restart."""
    return unpack(record.native) if record.native else message_on_record(record)


def message_on_record(record: PastCall) -> ToolMessage:
    message = error_result(record.key, record.tool, record.result)
    message.status = "success" if record.outcome == "ok" else "error"
    return message


def exception_on_record(record: PastCall) -> Exception | None:
    """What the tool raised, as near as its text allows: a node may be waiting to catch it."""
    if record.outcome != "error" or record.native:
        return None
    name, _, text = record.result.partition(": ")
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception):
        with contextlib.suppress(TypeError):
            return kind(text)
    return RuntimeError(record.result)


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
