"""Bedrock's Converse."""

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

_BLOCK_EVENTS = ("contentBlockStart", "contentBlockDelta", "contentBlockStop")


class Converse(BlockCodec):
    provider = "bedrock"

    def offers_in(self, body: Json) -> list[Offer]:
        specs = (body.get("toolConfig") or {}).get("tools") or []
        return [_offer(spec) for spec in specs if "cachePoint" not in spec]

    def with_offers(self, body: Json, offers: list[Offer]) -> Json:
        config = {"toolConfig": {"tools": [each.spec for each in offers]}} if offers else {}
        return without(body, "toolConfig") | config

    def must_call(self, body: Json) -> bool:
        return not {"tool", "any"}.isdisjoint(
            (body.get("toolConfig") or {}).get("toolChoice") or {}
        )

    def forbidding_calls(self, body: Json) -> Json:
        """This API can't forbid them, and needs its tools once the history holds a call."""
        return body | {"toolConfig": without(body["toolConfig"], "toolChoice")}

    def uses_in(self, message: Json) -> list[ToolUse]:
        blocks = (each for each in message["content"] if _is_for_program(each))
        return [
            ToolUse(use["toolUseId"], use["name"], use["input"], block)
            for block in blocks
            for use in [block["toolUse"]]
        ]

    def result_in(self, part: Json) -> ToolResult | None:
        if not (result := part.get("toolResult")):
            return None
        text = result_text(result.get("content"))
        return ToolResult(result["toolUseId"], text, result.get("status") == "error")

    def refusal(self, use: ToolUse, text: str) -> Json:
        return {"toolResult": {"toolUseId": use.id, "content": [{"text": text}]}}

    def reply_in(self, whole: Json) -> Reply:
        blocks, counts = self.blocks_in(whole), whole.get("usage")
        read, written = (
            count(counts, "cacheReadInputTokens"),
            count(counts, "cacheWriteInputTokens"),
        )
        results = {each.id: each for each in map(self.result_in, blocks) if each}
        hosted = [e["toolUse"] for e in blocks if "toolUse" in e and not _is_for_program(e)]
        return Reply(
            [{"role": "assistant", "content": [e for e in blocks if e.get("text", "…").strip()]}],
            Usage(
                count(counts, "inputTokens") + read + written,
                count(counts, "outputTokens"),
                read,
                written,
            ),
            whole.get("stopReason") or "",
            "".join(_thought_in(each).get("text", "") for each in blocks),
            [
                HostedCall(use["name"], use["input"], result.text, result.failed)
                for use in hosted
                for result in [results.get(use["toolUseId"], ToolResult("", ""))]
            ],
        )

    def blocks_in(self, whole: Json) -> list[Json]:
        blocks: list[Json] = whole["output"]["message"]["content"]
        return blocks

    def set_args(self, use: ToolUse, args: Json) -> None:
        use.block["toolUse"]["input"] = args

    def kind_of(self, event: Json) -> EventKind:
        [(name, fields)] = event.items()
        if name == "contentBlockStart" and _is_for_program(fields["start"]):
            return "call"
        return "other" if name in ("messageStart", *_BLOCK_EVENTS) else "end"

    def delta_in(self, event: Json) -> tuple[str, str]:
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        return delta.get("text", ""), delta.get("reasoningContent", {}).get("text", "")

    def assemble(self, events: list[Json]) -> Json:
        pieces: dict[int, list[Json]] = defaultdict(list)
        whole: Json = {}
        for event in events:
            [(name, fields)] = event.items()
            if name not in _BLOCK_EVENTS:
                whole |= without(fields, "role", "p")
            elif piece := fields.get("start") or fields.get("delta"):
                pieces[fields["contentBlockIndex"]].append(piece)
        message = {"role": "assistant", "content": list(map(_block, pieces.values()))}
        return whole | {"output": {"message": message}}

    def events_of(self, whole: Json, sent: list[Json]) -> list[Json]:
        events: list[Json] = [] if sent else [{"messageStart": {"role": "assistant"}}]
        first = sum("contentBlockStop" in each for each in sent)
        for index, block in enumerate(self.blocks_in(whole), first):
            at = {"contentBlockIndex": index}
            if use := block.get("toolUse"):
                start = {"toolUse": without(use, "input")}
                events.append({"contentBlockStart": at | {"start": start}})
            events += [{"contentBlockDelta": at | {"delta": each}} for each in _deltas(block)]
            events.append({"contentBlockStop": at})
        counts = {name: whole[name] for name in ("usage", "metrics") if name in whole}
        return [*events, {"messageStop": {"stopReason": whole["stopReason"]}}, {"metadata": counts}]


def _offer(spec: Json) -> Offer:
    if "toolSpec" not in spec:
        return Offer(spec["systemTool"]["name"], spec, is_hosted=True)
    tool = spec["toolSpec"]
    schema = (tool.get("inputSchema") or {}).get("json")
    return Offer(tool["name"], spec, tool.get("description") or "", schema)


def _is_for_program(block: Json) -> bool:
    return "toolUse" in block and block["toolUse"].get("type") != "server_tool_use"


def _thought_in(block: Json) -> Json:
    return block.get("reasoningContent", {}).get("reasoningText", {})


def _block(pieces: list[Json]) -> Json:
    def joined(kind: str, name: str) -> str:
        return "".join(each.get(kind, {}).get(name, "") for each in pieces)

    first = pieces[0]
    if "toolUse" in first:
        return {"toolUse": first["toolUse"] | {"input": parsed_args(joined("toolUse", "input"))}}
    if "toolResult" in first:
        content = [item for each in pieces[1:] for item in each["toolResult"]]
        return {"toolResult": first["toolResult"] | {"content": content}}
    if "reasoningContent" in first and "redactedContent" not in first["reasoningContent"]:
        thought = {name: joined("reasoningContent", name) for name in ("text", "signature")}
        return {"reasoningContent": {"reasoningText": {k: v for k, v in thought.items() if v}}}
    text = "".join(each.get("text", "") for each in pieces)
    return {"text": text} if text else first


def _deltas(block: Json) -> list[Json]:
    if "toolUse" in block:
        return [{"toolUse": {"input": to_json(block["toolUse"]["input"])}}]
    thought = _thought_in(block)
    return [{"reasoningContent": {name: thought[name]}} for name in thought] or [block]
