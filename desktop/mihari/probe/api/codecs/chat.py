"""OpenAI's Chat Completions, which most other servers speak too."""

from collections import defaultdict

from ...protocol import Json, Usage, to_json
from .base import (
    Codec,
    EventKind,
    Offer,
    Reply,
    ToolResult,
    ToolUse,
    count,
    parsed_args,
    result_text,
    text_of,
    without,
)

_WEB_SEARCH = "web_search_options"
_TEXTS = ("content", "reasoning_content", "reasoning", "refusal")


class Chat(Codec):
    provider = "openai"

    def offers_in(self, body: Json) -> list[Offer]:
        specs = [{"function": each} for each in body.get("functions") or []]
        offers = [_offer(spec) for spec in [*(body.get("tools") or []), *specs]]
        if body.get(_WEB_SEARCH) is not None:
            offers.append(Offer(_WEB_SEARCH, body[_WEB_SEARCH], is_hosted=True))
        return offers

    def with_offers(self, body: Json, offers: list[Offer]) -> Json:
        search = {each.name: each.spec for each in offers if each.name == _WEB_SEARCH}
        tools = [each for each in offers if each.name != _WEB_SEARCH]
        return super().with_offers(without(body, _WEB_SEARCH) | search, tools)

    def must_call(self, body: Json) -> bool:
        return (body.get("tool_choice") or body.get("function_call")) not in (None, "auto", "none")

    def forbidding_calls(self, body: Json) -> Json:
        return body | {"function_call" if "functions" in body else "tool_choice": "none"}

    def uses_in(self, message: Json) -> list[ToolUse]:
        older = [{"function": call} for call in [message.get("function_call")] if call]
        return [_use(call) for call in message.get("tool_calls") or older]

    def result_in(self, part: Json) -> ToolResult | None:
        if part.get("role") not in ("tool", "function"):
            return None
        return ToolResult(part.get("tool_call_id") or "", result_text(part.get("content")))

    def refusal(self, use: ToolUse, text: str) -> Json:
        if "id" not in use.block:
            return {"role": "function", "name": use.name, "content": text}
        return {"role": "tool", "tool_call_id": use.id, "content": text}

    def with_note(self, parts: list[Json], text: str) -> list[Json]:
        """Inside a result, since some servers refuse a user's message straight after one."""
        if not (parts and (result := self.result_in(parts[-1]))):
            return super().with_note(parts, text)
        return [*parts[:-1], parts[-1] | {"content": f"{result.text}\n\n{text}"}]

    def reply_in(self, whole: Json) -> Reply:
        first, *others = whole["choices"]
        if any(self.uses_in(each["message"]) for each in others):
            raise ValueError("more than one of its choices holds calls")
        message = {name: value for name, value in first["message"].items() if value}
        reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
        return Reply(
            [{"role": "assistant", "content": None} | without(message, "annotations")],
            _usage(whole.get("usage")),
            "refusal" if message.get("refusal") else first.get("finish_reason") or "",
            text_of(reasoning),
        )

    def blocks_in(self, whole: Json) -> list[Json]:
        blocks: list[Json] = whole["choices"][0]["message"].get("tool_calls") or []
        return blocks

    def set_args(self, use: ToolUse, args: Json) -> None:
        if "custom" in use.block:
            use.block["custom"]["input"] = args.get("input", "")
        else:
            use.block["function"]["arguments"] = to_json(args)

    def kind_of(self, event: Json) -> EventKind:
        if "choices" not in event:
            return "end" if "error" in event or "usage" in event else None
        deltas = [each.get("delta") or {} for each in event["choices"] or []]
        if any(each.get("tool_calls") or each.get("function_call") for each in deltas):
            return "call"
        return "end" if any(e.get("finish_reason") for e in event["choices"] or []) else "other"

    def delta_in(self, event: Json) -> tuple[str, str]:
        delta = (event.get("choices") or [{}])[0].get("delta") or {}
        reasoning = delta.get("reasoning_content") or delta.get("reasoning")
        return text_of(delta.get("content")), text_of(reasoning)

    def assemble(self, events: list[Json]) -> Json:
        choices: dict[int, list[Json]] = defaultdict(list)
        whole: Json = {}
        for event in events:
            whole |= {name: value for name, value in event.items() if value is not None}
            for choice in event.get("choices") or []:
                choices[choice.get("index") or 0].append(choice)
        return whole | {"choices": [_choice(choices[index]) for index in sorted(choices)]}

    def events_of(self, whole: Json, sent: list[Json]) -> list[Json]:
        head = without(whole, "choices", "usage") | without(sent[-1] if sent else {}, "usage")
        [choice] = whole["choices"]
        message = choice["message"]
        # A client joins every string of a delta to the last, so the role comes only once.
        has_role = any(each.get("delta", {}).get("role") for e in sent for each in e["choices"])
        opening = without(message, "tool_calls", *(["role"] if has_role else []))
        calls = enumerate(message.get("tool_calls") or [])
        deltas = [opening, *({"tool_calls": [call | {"index": at}]} for at, call in calls)]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas if delta]
        choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
        events = [head | {"choices": [each]} for each in choices]
        if "usage" in whole:  # Not an event of its own, which the program may not expect.
            events[-1]["usage"] = whole["usage"]
        return events


def _offer(spec: Json) -> Offer:
    if inner := spec.get("function") or spec.get("custom"):
        return Offer(inner["name"], spec, inner.get("description") or "", inner.get("parameters"))
    return Offer(spec["type"], spec, is_hosted=True)


def _use(call: Json) -> ToolUse:
    id = call.get("id") or ""
    if custom := call.get("custom"):
        return ToolUse(id, custom["name"], {"input": custom["input"]}, call)
    return ToolUse(id, call["function"]["name"], parsed_args(call["function"]["arguments"]), call)


def _choice(chunks: list[Json]) -> Json:
    deltas = [chunk.get("delta") or {} for chunk in chunks]
    texts = {name: "".join(text_of(each.get(name)) for each in deltas) for name in _TEXTS}
    message: Json = {"role": "assistant"} | {name: text for name, text in texts.items() if text}
    if calls := _calls([piece for each in deltas for piece in each.get("tool_calls") or []]):
        message["tool_calls"] = calls
    if older := [each["function_call"] for each in deltas if each.get("function_call")]:
        message["function_call"] = _joined(older)
    reasons = [chunk["finish_reason"] for chunk in chunks if chunk.get("finish_reason")]
    return {"index": 0, "message": message, "finish_reason": reasons[-1] if reasons else None}


def _calls(pieces: list[Json]) -> list[Json]:
    """Some servers give every call the index 0, so a new id begins a call too."""
    calls: list[list[Json]] = []
    latest: dict[object, list[Json]] = {}
    for piece in pieces:
        so_far = latest.get(piece.get("index"))
        if so_far is None or piece.get("id") not in (None, "", so_far[0].get("id")):
            so_far = latest[piece.get("index")] = []
            calls.append(so_far)
        so_far.append(piece)
    return [_call(each) for each in calls]


def _call(pieces: list[Json]) -> Json:
    kind = "custom" if pieces[0].get("custom") else "function"
    inner = _joined([piece.get(kind) or {} for piece in pieces])
    return {"id": "", "type": kind} | without(pieces[0], "index") | {kind: inner}


def _joined(pieces: list[Json]) -> Json:
    field = "input" if "input" in pieces[0] else "arguments"
    names = dict.fromkeys(piece.get("name") or "" for piece in pieces)
    return {"name": "".join(names), field: "".join(piece.get(field) or "" for piece in pieces)}


def _usage(counts: Json) -> Usage:
    input = count(counts, "prompt_tokens")
    # Some servers count reasoning in the total, but not in the completion.
    output = max(count(counts, "completion_tokens"), count(counts, "total_tokens") - input)
    read = count(counts, "prompt_tokens_details", "cached_tokens")
    written = count(counts, "prompt_tokens_details", "cache_write_tokens")
    reasoning = count(counts, "completion_tokens_details", "reasoning_tokens")
    return Usage(input, output, read, written, reasoning)
