"""Anthropic's Messages, also as Bedrock and Vertex AI serve them."""

from collections import defaultdict

from ...protocol import Json, Usage, to_json
from .base import (
    BlockCodec,
    EventKind,
    HostedCall,
    Offer,
    Reply,
    ToolResult,
    ToolUse,
    count,
    parsed_args,
    result_text,
    without,
)

_RUN_BY_PROGRAM = ("custom", "bash_", "text_editor_", "computer_", "memory_")
_STREAMED_FIELDS = {
    "text": ("text",),
    "thinking": ("thinking", "signature"),
}


class Anthropic(BlockCodec):
    provider = "anthropic"

    def offers_in(self, body: Json) -> list[Offer]:
        tools = [each for each in body.get("tools") or [] if each.get("type") != "mcp_toolset"]
        servers = body.get("mcp_servers") or []
        return [*map(_offer, tools), *(Offer("mcp", each, is_hosted=True) for each in servers)]

    def with_offers(self, body: Json, offers: list[Offer]) -> Json:
        servers = [each.spec for each in offers if each.is_hosted and each.name == "mcp"]
        names = [server["name"] for server in servers]
        sets = [Offer("", t) for t in body.get("tools") or [] if t.get("mcp_server_name") in names]
        tools = [each for each in offers if each.spec not in servers]
        rest = without(body, "mcp_servers") | ({"mcp_servers": servers} if servers else {})
        return super().with_offers(rest, tools + sets)

    def must_call(self, body: Json) -> bool:
        return (body.get("tool_choice") or {}).get("type") in ("tool", "any")

    def forbidding_calls(self, body: Json) -> Json:
        return body | {"tool_choice": {"type": "none"}}

    def previous_id(self, body: Json) -> str:
        return str((body.get("thread") or {}).get("previous_message_id") or "")

    def continuing(self, body: Json, id: str) -> Json:
        return body | {"thread": body["thread"] | {"previous_message_id": id}}

    def text_block(self, text: str) -> Json:
        return {"type": "text", "text": text}

    def uses_in(self, message: Json) -> list[ToolUse]:
        blocks = (each for each in self.parts_of(message) if each["type"] == "tool_use")
        return [ToolUse(each["id"], each["name"], each["input"], each) for each in blocks]

    def result_in(self, part: Json) -> ToolResult | None:
        if part.get("type") != "tool_result":
            return None
        text = result_text(part.get("content"))
        return ToolResult(part["tool_use_id"], text, bool(part.get("is_error")))

    def refusal(self, use: ToolUse, text: str) -> Json:
        return {"type": "tool_result", "tool_use_id": use.id, "content": text, "is_error": True}

    def reply_in(self, whole: Json) -> Reply:
        blocks = list(whole["content"])
        return Reply(
            [{"role": "assistant", "content": [e for e in blocks if e.get("text") != ""]}],
            _usage(whole.get("usage") or {}),
            whole.get("stop_reason") or "",
            "".join(each.get("thinking") or "" for each in blocks),
            _hosted_calls(blocks),
            whole.get("id") or "",
        )

    def blocks_in(self, whole: Json) -> list[Json]:
        blocks: list[Json] = whole["content"]
        return blocks

    def set_args(self, use: ToolUse, args: Json) -> None:
        use.block["input"] = args

    def kind_of(self, event: Json) -> EventKind:
        kind = event.get("type", "")
        if kind == "content_block_start" and event["content_block"]["type"] == "tool_use":
            return "call"
        if kind == "message_start":
            return "call" if self.uses_in(event["message"]) else "other"
        if kind in ("message_delta", "message_stop", "error"):
            return "end"
        return "other" if kind == "ping" or kind.startswith("content_block_") else None

    def delta_in(self, event: Json) -> tuple[str, str]:
        delta = event.get("delta") or {}
        return delta.get("text") or "", delta.get("thinking") or ""

    def assemble(self, events: list[Json]) -> Json:
        whole: Json = {}
        starts: dict[int, Json] = {}
        deltas: dict[int, list[Json]] = defaultdict(list)
        for event in events:
            match event.get("type"):
                case "message_start":
                    whole = dict(event["message"])
                case "content_block_start":
                    starts[event["index"]] = event["content_block"]
                case "content_block_delta":
                    deltas[event["index"]].append(event["delta"])
                case "message_delta":
                    counts = {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                    whole |= event["delta"] | {"usage": (whole.get("usage") or {}) | counts}
        blocks = [_block(start, deltas[index]) for index, start in starts.items()]
        return whole | {"content": [*(whole.get("content") or []), *blocks]}

    def events_of(self, whole: Json, sent: list[Json]) -> list[Json]:
        kinds = [each["type"] for each in sent]
        opening = {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
        events = [] if "message_start" in kinds else [opening]
        for index, block in enumerate(whole["content"], kinds.count("content_block_start")):
            start, deltas = _pieces(block)
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
            events.append({"type": "content_block_stop", "index": index})
        stop = {name: whole.get(name) for name in ("stop_reason", "stop_sequence")}
        usage = whole.get("usage") or {"output_tokens": 0}
        ending = {"type": "message_delta", "delta": stop, "usage": usage}
        return [*events, ending, {"type": "message_stop"}]


def _offer(spec: Json) -> Offer:
    is_hosted = not (spec.get("type") or "custom").startswith(_RUN_BY_PROGRAM)
    name = spec.get("name") or spec["type"]
    return Offer(name, spec, spec.get("description") or "", spec.get("input_schema"), is_hosted)


def _block(start: Json, deltas: list[Json]) -> Json:
    block = dict(start)
    for name in _STREAMED_FIELDS.get(start["type"], ()):
        block[name] = (start.get(name) or "") + "".join(each.get(name, "") for each in deltas)
    if args := "".join(each.get("partial_json", "") for each in deltas):
        block["input"] = parsed_args(args)
    return block


def _pieces(block: Json) -> tuple[Json, list[Json]]:
    """How a block starts in a stream, and the deltas that complete it."""
    if "input" in block:
        delta = {"type": "input_json_delta", "partial_json": to_json(block["input"])}
        return block | {"input": {}}, [delta]
    names = _STREAMED_FIELDS.get(block["type"], ())
    deltas = [{"type": f"{name}_delta", name: block[name]} for name in names]
    return block | dict.fromkeys(names, ""), deltas


def _hosted_calls(blocks: list[Json]) -> list[HostedCall]:
    results = {each["tool_use_id"]: each for each in blocks if "tool_use_id" in each}
    calls = []
    for use in (each for each in blocks if each["type"] in ("server_tool_use", "mcp_tool_use")):
        result = results.get(use["id"], {})
        content = result.get("content")
        failed = result.get("is_error") or (isinstance(content, dict) and "error_code" in content)
        calls.append(HostedCall(use["name"], use["input"], result_text(content), bool(failed)))
    return calls


def _usage(counts: Json) -> Usage:
    """A request that compacts its conversation lists the counts of each step."""

    def total(name: str) -> int:
        return max(count(counts, name), sum(count(e, name) for e in counts.get("iterations") or []))

    read, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
    return Usage(total("input_tokens") + read + written, total("output_tokens"), read, written)
