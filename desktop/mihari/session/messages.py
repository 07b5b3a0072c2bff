"""Reading a recorded request, in the form of any model's API. What is unknown stays JSON."""

import contextlib
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from msgspec import Raw

SYSTEM_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction")
TOOL_FIELDS = ("tools", "toolConfig", "functions")
SYSTEM_ROLES = ("system", "developer")

_CACHE_MARKS = ("cache_control", "cachePoint")
_MEDIA = ("image", "image_url", "input_image", "inlineData", "document", "video", "input_audio")
_RESULTS = {"toolResult": "toolUseId", "functionResponse": "name"}
"""A block that holds a result, and its field that tells of which call."""


@dataclass(frozen=True)
class Block:
    kind: Literal["text", "reasoning", "call", "result", "media", "other"]
    text: str
    tool: str = ""
    call_id: str = ""


@dataclass(frozen=True)
class Message:
    role: str
    blocks: tuple[Block, ...]

    @property
    def text(self) -> str:
        return "\n".join(f"{each.tool} {each.text}".lstrip(" ") for each in self.blocks)


class _Role(msgspec.Struct):
    role: Any = ""


def decoded(raw: Raw) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return msgspec.json.decode(raw)
    return bytes(raw).decode(errors="replace")


def is_system(message: Raw) -> bool:
    with contextlib.suppress(ValueError, RecursionError):
        return msgspec.json.decode(message, type=_Role).role in SYSTEM_ROLES
    return False


def read_message(raw: Raw) -> Message:
    """Marks for a provider's cache are left out, since they move from request to request."""
    value = decoded(raw)
    if not isinstance(value, dict):
        return Message("user", tuple(_blocks(value)))
    if "role" not in value:  # An item of the Responses API.
        blocks = tuple(_blocks(value))
        return Message("tool" if blocks and blocks[0].kind == "result" else "assistant", blocks)
    content = value.get("content", value.get("parts"))
    if value["role"] == "tool":
        return Message(
            "tool", (_result(content, value.get("tool_call_id"), value.get("tool_name")),)
        )
    calls = value.get("tool_calls")
    blocks = (*_blocks(content), *(map(_call, calls) if isinstance(calls, list) else ()))
    is_results = bool(blocks) and all(each.kind == "result" for each in blocks)
    role = "tool" if is_results else "assistant" if value["role"] == "model" else value["role"]
    return Message(str(role), blocks)


def text_of(content: Any) -> str:
    """The text of a system prompt or a result, whether it is a string or blocks."""
    return "\n".join(each.text for each in _blocks(content))


def _blocks(content: Any) -> list[Block]:
    items = content if isinstance(content, list) else [content] if content else []
    return [block for item in items if (block := _block(item))]


def _block(item: Any) -> Block | None:
    if not isinstance(item, dict):
        return Block("text", _as_text(item))
    item = {name: value for name, value in item.items() if name not in _CACHE_MARKS}
    kind = str(item.get("type") or next(iter(item), ""))
    inner = item.get(kind)
    match item:
        case {"text": str(text)}:
            return Block("reasoning" if item.get("thought") else "text", text)
        case {"parts": list(parts)}:
            return Block("text", text_of(parts))
        case {"thinking": str(text)} | {"reasoningContent": {"reasoningText": {"text": str(text)}}}:
            return Block("reasoning", text)
        case {"type": "reasoning"}:
            return Block("reasoning", text_of(item.get("summary")))
        case {"type": "tool_use" | "function_call"} | {"toolUse": _} | {"functionCall": _}:
            return _call(item.get("toolUse") or item.get("functionCall") or item)
        case {"type": "tool_result" | "function_call_output"}:
            id = item.get("tool_use_id") or item.get("call_id")
            return _result(item.get("content", item.get("output")), id)
        case {"json": value}:
            return Block("text", _as_text(value))
    if kind in _RESULTS and isinstance(inner, dict):
        content = inner.get("content", [{"json": inner.get("response")}])
        return _result(content, inner.get(_RESULTS[kind]), inner.get("name"))
    if kind in _MEDIA:
        return Block("media", f"[{kind}]")
    return Block("other", _as_text(item)) if item else None


def _call(call: Any) -> Block:
    if not isinstance(call, dict):
        return Block("other", _as_text(call))
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    args = next((inner[name] for name in ("arguments", "input", "args") if name in inner), "")
    id = call.get("call_id") or call.get("toolUseId") or call.get("id") or ""
    return Block("call", _as_text(args), str(inner.get("name") or ""), str(id))


def _result(content: Any, call_id: object, tool: object = "") -> Block:
    return Block("result", text_of(content), str(tool or ""), str(call_id or ""))


def read_tools(field: Raw | None) -> dict[str, Any]:
    """Each tool's declaration, by its name."""
    value = None if field is None else decoded(field)
    listed = value.get("tools") if isinstance(value, dict) else value
    tools = {}
    for entry in listed if isinstance(listed, list) else ():
        entry = entry if isinstance(entry, dict) else {"name": entry}
        entry = {name: each for name, each in entry.items() if name not in _CACHE_MARKS}
        several = entry.get("functionDeclarations") or entry.get("function_declarations")
        one = entry.get("function") or entry.get("toolSpec") or entry
        for tool in filter(None, several if isinstance(several, list) else [one]):
            named = tool if isinstance(tool, dict) else {"name": tool}
            tools[str(named.get("name") or named.get("type") or next(iter(named)))] = tool
    return tools


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
