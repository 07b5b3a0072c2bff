"""One model call as a person inspects it: what was sent, what came back, and what it cost."""

from dataclasses import dataclass
from typing import Any

import msgspec

from mihari.render import display
from mihari.session import messages
from mihari.session.context_changes import difference
from mihari.session.messages import Message
from mihari.session.model_log import ModelCall, ModelLog
from mihari.session.requests import SentRequest
from mihari.session.state import Call, Session
from mihari.words import MihariError, tr

_BYTES_OF_A_PICTURE = 6000
"""It counts as text of this size, which is about 1,500 tokens."""
_LARGEST_SHOWN = 3


@dataclass(frozen=True)
class Share:
    """A part of the context. The provider counts only the whole, so its tokens are an estimate."""

    name: str
    tokens: int
    message: int | None = None
    """For one result: its place in the conversation."""


@dataclass(frozen=True)
class Sent:
    request: SentRequest
    parameters: dict[str, Any]
    system: str
    tools: dict[str, Any]
    conversation: list[Message]
    fresh: list[int]
    """The places of the messages that the agent's last request did not have."""
    tool_names: dict[str, str]
    """By the id of a call."""
    shares: list[Share]
    largest_results: list[Share]


def request_of_call(session: Session, number: int) -> SentRequest:
    """What the model was last sent in the session's model call of this number, from 1."""
    log = session.model_log or ModelLog()
    if not 1 <= number <= len(log.calls):
        raise MihariError(
            "There is no model call {number}. The session has {count}.",
            number=number,
            count=len(log.calls),
        )
    if (request := log.request_of(log.calls[number - 1])) is None:
        raise MihariError("Mihari has no record of what model call {number} sent.", number=number)
    return request


def read_sent(log: ModelLog, call: ModelCall) -> Sent | None:
    """None if its request is not on record. A large one takes a while."""
    if (request := log.request_of(call)) is None:
        return None
    before = log.request_of(call.previous) or SentRequest()
    conversation = list(map(messages.read_message, request.conversation))
    fresh = difference(before.conversation, request.conversation)[1]
    shown_apart = (*messages.SYSTEM_FIELDS, *messages.TOOL_FIELDS)
    parameters = {k: messages.decoded(v) for k, v in request.fields.items() if k not in shown_apart}
    if not request.history and isinstance(parameters.get("input"), str):  # A bare prompt.
        conversation = [Message("user", (messages.Block("text", parameters.pop("input")),))]
        fresh = [0]
    blocks = (block for message in conversation for block in message.blocks)
    names = {block.call_id: block.tool for block in blocks if block.kind == "call"}
    system, tools = request.system_text, messages.read_tools(request.tools)
    tokens = call.end.usage.input if call.end else 0
    sizes = len(system.encode()), len(request.tools or b"") * bool(tools)
    shares = _shares(*sizes, conversation, names, tokens)
    return Sent(request, parameters, system, tools, conversation, fresh, names, *shares)


def _shares(
    system: int, tools: int, conversation: list[Message], names: dict[str, str], tokens: int
) -> tuple[list[Share], list[Share]]:
    """Divide the tokens by size in bytes. Returns the parts, and the largest results."""
    talk, results = 0, []
    for at, message in enumerate(conversation):
        for block in message.blocks:
            size = _BYTES_OF_A_PICTURE if block.kind == "media" else len(block.text.encode())
            if block.kind == "result":
                results.append((size, at, block.tool or names.get(block.call_id, "")))
            else:
                talk += size
    sizes = {
        tr("System prompt"): system,
        tr("Tools"): tools,
        tr("Conversation"): talk,
        tr("Tool results"): sum(size for size, _, _ in results),
    }
    scale = tokens / (sum(sizes.values()) or 1) if tokens else 1 / 4
    largest = sorted(results, reverse=True)[:_LARGEST_SHOWN]
    return (
        [Share(name, round(size * scale)) for name, size in sizes.items()],
        [Share(name, round(size * scale), at) for size, at, name in largest],
    )


def context_window(call: ModelCall, sent: Sent | None) -> int:
    """How many tokens the model takes: by a request to Ollama, or by the price list."""
    match sent.parameters if sent else None:
        case {"options": {"num_ctx": int(tokens)}}:
            return tokens
    return call.end.context_window if call.end else 0


def figures_of(call: ModelCall) -> dict[str, str]:
    """Its times, tokens and cost, by name. Empty until it has ended."""
    if (end := call.end) is None:
        return {}
    usage = end.usage
    read, written, thought = usage.cache_read, usage.cache_write, usage.reasoning
    input = [
        display.roughly(f"{usage.input:,}", usage.estimated),
        tr("{count} cached", count=f"{read:,}") if read else "",
        tr("{count} written to the cache", count=f"{written:,}") if written else "",
    ]
    output = [
        display.roughly(f"{usage.output:,}", usage.estimated),
        tr("{count} reasoning", count=f"{thought:,}") if thought else "",
    ]
    figures = {
        tr("Stop reason"): end.stop or end.usual_stop,
        tr("First token"): display.duration(end.first_token) if end.first_token else "",
        tr("Duration"): display.duration(max(end.at - call.start.at, 0)),
        tr("Input tokens"): _with_details(*input),
        tr("Output tokens"): _with_details(*output),
        tr("Cost"): display.roughly(display.money(end.cost), usage.estimated),
    }
    return {name: value for name, value in figures.items() if value}


def _with_details(total: str, *details: str) -> str:
    return f"{total} ({', '.join(filter(None, details))})" if any(details) else total


def asked_args(call: Call) -> Any:
    """The arguments as the model gave them."""
    return call.args if call.original_args is None else call.original_args


def as_json(call: ModelCall, request: SentRequest | None) -> str:
    calls = [each for each in call.reply if isinstance(each, Call)]
    said = [each for each in call.reply if not isinstance(each, Call)]
    end = call.end
    whole = {
        "model": call.start.model,
        "url": request and request.url,
        "request": request and request.body,
        "reply": {
            "reasoning": "".join(each.text for each in said if each.reasoning),
            "text": "".join(each.text for each in said if not each.reasoning),
            "tool_calls": [{"tool": each.tool, "args": asked_args(each)} for each in calls],
            "stop_reason": end and (end.stop or end.usual_stop),
            "error": end and end.error,
        },
        "usage": end and msgspec.structs.asdict(end.usage),
        "cost": end and end.cost,
        "first_token_seconds": (end and end.first_token) or None,
        "seconds": end and round(end.at - call.start.at, 3),
    }
    return msgspec.json.format(msgspec.json.encode(whole)).decode()
