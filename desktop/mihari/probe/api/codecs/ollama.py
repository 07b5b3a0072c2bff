"""Ollama's own API. Its requests are much like those of Chat Completions."""

from ...protocol import Json, Usage
from .base import EventKind, Reply, ToolUse, count, without
from .chat import Chat


class Ollama(Chat):
    provider = "ollama"

    def must_call(self, body: Json) -> bool:
        return False

    def forbidding_calls(self, body: Json) -> Json:
        return without(body, "tools")

    def refusal(self, use: ToolUse, text: str) -> Json:
        return {"role": "tool", "tool_name": use.name, "content": text}

    def reply_in(self, whole: Json) -> Reply:
        message = _message_in(whole)
        usage = Usage(count(whole, "prompt_eval_count"), count(whole, "eval_count"))
        return Reply([message], usage, whole.get("done_reason") or "", message.get("thinking", ""))

    def blocks_in(self, whole: Json) -> list[Json]:
        blocks: list[Json] = whole["message"]["tool_calls"]
        return blocks

    def set_args(self, use: ToolUse, args: Json) -> None:
        use.block["function"]["arguments"] = args

    def kind_of(self, event: Json) -> EventKind:
        if "done" not in event:
            return "end" if "error" in event else None
        return (
            "call" if _message_in(event).get("tool_calls") else "end" if event["done"] else "other"
        )

    def delta_in(self, event: Json) -> tuple[str, str]:
        message = _message_in(event) if "done" in event else {}
        return message.get("content") or "", message.get("thinking") or ""

    def assemble(self, events: list[Json]) -> Json:
        pieces = [_message_in(each) for each in events if "done" in each]
        message = {
            name: "".join(piece.get(name) or "" for piece in pieces)
            for name in ("content", "thinking")
            if name == "content" or any(piece.get(name) for piece in pieces)
        }
        calls = [call for piece in pieces for call in piece.get("tool_calls") or []]
        extra = {"tool_calls": calls} if calls else {}
        return events[-1] | {"message": {"role": "assistant", **message, **extra}}

    def events_of(self, whole: Json, sent: list[Json]) -> list[Json]:
        head = {name: whole[name] for name in ("model", "created_at") if name in whole}
        last = whole | {"message": {"role": "assistant", "content": ""}}
        return [head | {"message": whole["message"], "done": False}, last]


def _message_in(reply: Json) -> Json:
    """A reply to `/api/generate` has its text alone."""
    return reply.get("message") or {"role": "assistant", "content": reply["response"]}
