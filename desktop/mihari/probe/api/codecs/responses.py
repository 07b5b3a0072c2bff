"""OpenAI's Responses."""

from ...protocol import Json, Usage, to_json
from .base import (
    Codec,
    EventKind,
    HostedCall,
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

_RUN_BY_PROGRAM = ("function", "custom", "local_shell", "shell", "apply_patch", "computer")
_ENDS = ("response.completed", "response.incomplete", "response.failed", "error")
_BLANK_SCREEN = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)


class Responses(Codec):
    provider = "openai"
    history = "input"

    def messages_in(self, body: Json) -> list[Json]:
        input = body.get("input") or []
        return [{"role": "user", "content": input}] if isinstance(input, str) else list(input)

    def offers_in(self, body: Json) -> list[Offer]:
        return list(map(_offer, body.get("tools") or []))

    def must_call(self, body: Json) -> bool:
        return body.get("tool_choice") not in (None, "auto", "none")

    def forbidding_calls(self, body: Json) -> Json:
        return body | {"tool_choice": "none"}

    def follow_up(self, body: Json, reply: Reply, parts: list[Json]) -> Json:
        """Where the server keeps the conversation, it is sent only what is new."""
        if body.get("conversation"):
            return body | {"input": parts}
        return super().follow_up(body, reply, parts)

    def previous_id(self, body: Json) -> str:
        return str(body.get("previous_response_id") or "")

    def continuing(self, body: Json, id: str) -> Json:
        return body | {"previous_response_id": id}

    def replayed(self, body: Json, messages: list[Json]) -> list[Json]:
        """A server that stores nothing refuses its items' ids, and reasoning that it lacks."""
        if body.get("store") is not False or any(e.get("encrypted_content") for e in messages):
            return messages
        return [without(each, "id") for each in messages if each["type"] != "reasoning"]

    def is_models(self, message: Json) -> bool:
        kind = message.get("type") or ""
        return super().is_models(message) or kind == "reasoning" or kind.endswith("_call")

    def uses_in(self, message: Json) -> list[ToolUse]:
        if not _is_for_program(message):
            return []
        name = message.get("name") or message["type"].removesuffix("_call")
        return [ToolUse(message["call_id"], name, _args_of(message), message)]

    def result_in(self, part: Json) -> ToolResult | None:
        if not (part.get("type") or "").endswith("_call_output"):
            return None
        id = part.get("call_id") or part["id"]
        return ToolResult(id, result_text(part.get("output")), part.get("status") == "failed")

    def refusal(self, use: ToolUse, text: str) -> Json:
        kind = use.block["type"]
        ended = {"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": 1}}
        particular: Json = {
            "shell_call": {"output": [ended]},
            "apply_patch_call": {"status": "failed"},
            "computer_call": {
                "output": {"type": "computer_screenshot", "image_url": _BLANK_SCREEN}
            },
        }
        usual = {"type": f"{kind}_output", "call_id": use.id, "output": text}
        return usual | particular.get(kind, {})

    def reply_in(self, whole: Json) -> Reply:
        if whole.get("status") in ("queued", "in_progress"):
            raise ValueError("it is made in the background")
        items, counts = whole["output"], whole.get("usage")
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        is_refused = any(part["type"] == "refusal" for part in parts)
        stop = (whole.get("incomplete_details") or {}).get("reason") or ""
        ran = {each["call_id"] for each in items if each["type"].endswith("_call_output")}
        return Reply(
            [each for each in items if each.get("call_id") not in ran],
            Usage(
                count(counts, "input_tokens"),
                count(counts, "output_tokens"),
                count(counts, "input_tokens_details", "cached_tokens"),
                reasoning=count(counts, "output_tokens_details", "reasoning_tokens"),
            ),
            "refusal" if is_refused else stop,
            "".join(text_of(item.get("summary")) for item in items),
            [_hosted_call(each) for each in items if _is_hosted(each, ran)],
            whole.get("id") or "",
        )

    def blocks_in(self, whole: Json) -> list[Json]:
        items: list[Json] = whole["output"]
        return items

    def set_args(self, use: ToolUse, args: Json) -> None:
        if "arguments" in use.block:
            use.block["arguments"] = to_json(args)
        elif field := _action_field(use.block):
            use.block[field] = args
        else:
            use.block |= args

    def kind_of(self, event: Json) -> EventKind:
        kind = event.get("type", "")
        if kind in _ENDS:
            return "end"
        if _is_for_program(event.get("item") or {}):
            return "call"
        return "other" if kind.startswith("response.") or kind == "keepalive" else None

    def delta_in(self, event: Json) -> tuple[str, str]:
        kind, delta = event.get("type", ""), event.get("delta", "")
        is_thought = kind.startswith("response.reasoning")
        return delta if kind == "response.output_text.delta" else "", delta if is_thought else ""

    def assemble(self, events: list[Json]) -> Json:
        whole = [each["response"] for each in events if "response" in each][-1]
        items = {each["output_index"]: each["item"] for each in events if "item" in each}
        ids = {item.get("call_id") for item in items.values()}
        final = whole.get("output") or []
        unannounced = [e for e in final if _is_for_program(e) and e["call_id"] not in ids]
        return whole | {"output": [*items.values(), *unannounced] if items else final}

    def events_of(self, whole: Json, sent: list[Json]) -> list[Json]:
        earlier = list({e["output_index"]: e["item"] for e in sent if "item" in e}.values())
        opening = {"type": "response.created", "response": whole | {"output": []}}
        events = [] if sent else [opening]
        for index, item in enumerate(whole["output"], len(earlier)):
            events += [each | {"output_index": index} for each in _events_of_item(item)]
        # A client refuses a stream whose response changes its id.
        id = next((each["response"]["id"] for each in sent if "response" in each), whole.get("id"))
        ending = whole | {"id": id, "output": earlier + whole["output"]}
        events.append(
            {"type": f"response.{whole.get('status') or 'completed'}", "response": ending}
        )
        return [each | {"sequence_number": at} for at, each in enumerate(events, len(sent))]


def _offer(spec: Json) -> Offer:
    kind = spec["type"]
    in_container = "container" in str(spec.get("environment"))
    is_hosted = in_container or not kind.startswith((*_RUN_BY_PROGRAM, "namespace"))
    name = spec.get("name") or kind
    return Offer(name, spec, spec.get("description") or "", spec.get("parameters"), is_hosted)


def _is_for_program(item: Json) -> bool:
    is_call = (item.get("type") or "").endswith("_call") and bool(item.get("call_id"))
    return is_call and item.get("execution") != "server"


def _is_hosted(item: Json, ran: set[str]) -> bool:
    return item["type"].endswith("_call") and (not _is_for_program(item) or item["call_id"] in ran)


def _args_of(item: Json) -> Json:
    if "arguments" in item:
        return parsed_args(item["arguments"])
    if field := _action_field(item):
        return item[field]
    return {name: item[name] for name in ("input", "actions", "code", "queries") if name in item}


def _action_field(item: Json) -> str | None:
    """The field that holds a shell's commands or a patch's path, which rules must see."""
    return next((name for name in ("action", "operation") if item.get(name)), None)


def _hosted_call(item: Json) -> HostedCall:
    name = item.get("name") or item["type"].removesuffix("_call")
    result = result_text(item.get("error") or item.get("output") or item.get("outputs"))
    failed = bool(item.get("error")) or item.get("status") == "failed"
    return HostedCall(name, _args_of(item), result, failed)


def _events_of_item(item: Json) -> list[Json]:
    at = {"item_id": item.get("id")}
    start, middle = item, []
    if item["type"] == "function_call":
        start, kind = item | {"arguments": ""}, "response.function_call_arguments"
        middle.append(at | {"type": f"{kind}.delta", "delta": item["arguments"]})
        middle.append(at | {"type": f"{kind}.done", "arguments": item["arguments"]})
    elif item["type"] == "message":
        start = item | {"content": []}
        for index, part in enumerate(item["content"]):
            middle += [at | {"content_index": index} | each for each in _events_of_part(part)]
    return [
        {"type": "response.output_item.added", "item": start},
        *middle,
        {"type": "response.output_item.done", "item": item},
    ]


def _events_of_part(part: Json) -> list[Json]:
    done = {"type": "response.content_part.done", "part": part}
    if part["type"] != "output_text":
        return [{"type": "response.content_part.added", "part": part}, done]
    return [
        {"type": "response.content_part.added", "part": part | {"text": ""}},
        {"type": "response.output_text.delta", "delta": part["text"], "logprobs": []},
        {"type": "response.output_text.done", "text": part["text"], "logprobs": []},
        done,
    ]
