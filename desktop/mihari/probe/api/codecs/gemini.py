"""Gemini's `generateContent`, also on Vertex AI."""

import functools
import re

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
    text_of,
    without,
)

_DECLARATIONS = "functionDeclarations"
_TOOL_CONFIG = ("toolConfig", "tool_config")


class Gemini(BlockCodec):
    provider = "gemini"
    history = "contents"
    blocks = "parts"

    def offers_in(self, body: Json) -> list[Offer]:
        offers: list[Offer] = []
        for tool in body.get("tools") or []:
            for name, value in tool.items():
                if _snake(name) == _snake(_DECLARATIONS):
                    offers += map(_offer, value or [])
                elif value is not None:
                    offers.append(Offer(_snake(name), {name: value}, is_hosted=True))
        return offers

    def with_offers(self, body: Json, offers: list[Offer]) -> Json:
        declared = [each.spec for each in offers if not each.is_hosted]
        tools = [{_DECLARATIONS: declared}] if declared else []
        tools += [each.spec for each in offers if each.is_hosted]
        return body | {"tools": tools} if tools else without(body, "tools", *_TOOL_CONFIG)

    def must_call(self, body: Json) -> bool:
        config = _get(_get(body, "toolConfig") or {}, "functionCallingConfig") or {}
        return str(config.get("mode")).upper() == "ANY"

    def forbidding_calls(self, body: Json) -> Json:
        config = {"functionCallingConfig": {"mode": "NONE"}}
        return without(body, *_TOOL_CONFIG) | {"toolConfig": config}

    def is_models(self, message: Json) -> bool:
        return bool(message.get("role") == "model")

    def uses_in(self, message: Json) -> list[ToolUse]:
        return [
            ToolUse(call.get("id") or "", call["name"], call.get("args") or {}, part)
            for part in self.parts_of(message)
            if (call := _get(part, "functionCall"))
        ]

    def result_in(self, part: Json) -> ToolResult | None:
        if not (result := _get(part, "functionResponse")):
            return None
        fields = result.get("response") or {}
        value = next(iter(fields.values())) if len(fields) == 1 else fields
        text = value if isinstance(value, str) else to_json(value)
        return ToolResult(result.get("id") or "", text, failed=list(fields) == ["error"])

    def refusal(self, use: ToolUse, text: str) -> Json:
        id = {"id": use.id} if use.id else {}
        return {"functionResponse": id | {"name": use.name, "response": {"error": text}}}

    def reply_in(self, whole: Json) -> Reply:
        counts = whole.get("usageMetadata")
        usage = Usage(
            count(counts, "promptTokenCount") + count(counts, "toolUsePromptTokenCount"),
            count(counts, "candidatesTokenCount") + count(counts, "thoughtsTokenCount"),
            count(counts, "cachedContentTokenCount"),
            reasoning=count(counts, "thoughtsTokenCount"),
        )
        if not whole.get("candidates"):
            return Reply([], usage, f"refused: {whole['promptFeedback'].get('blockReason')}")
        first, *others = whole["candidates"]
        if any(self.uses_in(each.get("content") or {}) for each in others):
            raise ValueError("more than one of its candidates holds calls")
        parts = self.blocks_in(whole)
        return Reply(
            [{"role": "model", "parts": list(parts)}],
            usage,
            first.get("finishReason") or "",
            self.delta_in(whole)[1],
            _hosted_calls(first, parts),
        )

    def blocks_in(self, whole: Json) -> list[Json]:
        first = (whole.get("candidates") or [{}])[0]
        parts: list[Json] = (first.get("content") or {}).get("parts") or []
        return parts

    def set_args(self, use: ToolUse, args: Json) -> None:
        use.block["functionCall"]["args"] = args

    def kind_of(self, event: Json) -> EventKind:
        if not event.get("candidates"):
            return "end" if {"error", "promptFeedback", "usageMetadata"} & set(event) else None
        if any(self.uses_in(each.get("content") or {}) for each in event["candidates"]):
            return "call"
        return "end" if event["candidates"][0].get("finishReason") else "other"

    def delta_in(self, event: Json) -> tuple[str, str]:
        parts = self.blocks_in(event)
        return text_of(parts), "".join(e.get("text", "") for e in parts if e.get("thought"))

    def assemble(self, events: list[Json]) -> Json:
        whole: Json = {}
        candidates: dict[int, Json] = {}
        for event in events:
            whole |= event
            for each in event.get("candidates") or []:
                empty = {"content": {"role": "model", "parts": []}}
                candidate = candidates.setdefault(each.get("index", 0), empty)
                candidate |= without(each, "content")
                candidate["content"]["parts"] += (each.get("content") or {}).get("parts") or []
        return whole | {"candidates": list(candidates.values())}

    def events_of(self, whole: Json, sent: list[Json]) -> list[Json]:
        return [whole]


@functools.lru_cache(maxsize=64)
def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _get(fields: Json, name: str) -> Json:
    """A request may spell a name in camel case or in snake case."""
    return fields.get(name) or fields.get(_snake(name))


def _offer(spec: Json) -> Offer:
    # Its own dialect of schema names types in capitals, which no check of an edit would accept.
    schema = _get(spec, "parametersJsonSchema") or {
        "properties": {name: {} for name in (spec.get("parameters") or {}).get("properties") or {}}
    }
    return Offer(spec["name"], spec, spec.get("description") or "", schema)


def _hosted_calls(candidate: Json, parts: list[Json]) -> list[HostedCall]:
    queries = (candidate.get("groundingMetadata") or {}).get("webSearchQueries") or []
    calls = [HostedCall("google_search", {"query": each}) for each in queries]
    for part in parts:
        if code := part.get("executableCode"):
            calls.append(HostedCall("code_execution", code))
        elif calls and (result := part.get("codeExecutionResult")):
            calls[-1].result = result.get("output") or ""
            calls[-1].failed = result.get("outcome") != "OUTCOME_OK"
    return calls
