"""Bedrock, Anthropic, OpenAI and Ollama on one loopback port, as strict as the real ones.

    with MockProviders([call("lookup", id="7"), "Found it."]) as mock:
        run(..., env=os.environ | mock.environment())
    assert not mock.refusals and mock.requests[1].results == ["shipped"]

A reply is text, a `call`, a list of those, a `Failure`, or a function from `Request` to reply.
"""

import contextlib
import itertools
import json
import socket
import struct
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "mock-key-5f3a9c"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
MODELS = {
    "bedrock": "us.anthropic.claude-sonnet-4-6",
    "anthropic": "claude-sonnet-4-6",
    "openai": "gpt-4o",
    "ollama": "qwen3:8b",
}
_PATHS = {
    "/converse-stream": "bedrock",
    "/v1/messages": "anthropic",
    "/chat/completions": "openai",
    "/api/chat": "ollama",
}


@dataclass
class Call:
    tool: str
    args: dict
    id: str = ""


def call(tool, /, **args):
    return Call(tool, args)


@dataclass
class Failure:
    status: int
    message: str


@dataclass
class Turn:
    """A message in any provider's format. Ollama's calls have no ids."""

    role: str
    texts: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    results: list = field(default_factory=list)
    """Pairs of id and text."""


@dataclass
class Request:
    provider: str
    path: str
    headers: dict
    body: dict

    @property
    def turns(self):
        read = _read_blocks if self.provider in ("bedrock", "anthropic") else _read_chat
        return [read(each) for each in self.body["messages"] if each["role"] != "system"]

    @property
    def results(self):
        return [text for turn in self.turns for _, text in turn.results]

    @property
    def tools(self):
        specs = self.body.get("toolConfig", self.body).get("tools") or []
        return [(each.get("toolSpec") or each.get("function") or each)["name"] for each in specs]


def _text_of(content):
    if isinstance(content, str):
        return content
    return "".join(part["text"] if "text" in part else json.dumps(part) for part in content)


def _read_blocks(message):
    turn, content = Turn(message["role"]), message["content"]
    for block in [{"text": content}] if isinstance(content, str) else content:
        if "text" in block:
            turn.texts.append(block["text"])
        elif "toolUse" in block or block.get("type") == "tool_use":
            turn.calls.append(block.get("id") or block["toolUse"]["toolUseId"])
        elif "toolResult" in block or block.get("type") == "tool_result":
            result = block.get("toolResult", block)
            id = result.get("toolUseId") or result["tool_use_id"]
            turn.results.append((id, _text_of(result["content"])))
    return turn


def _read_chat(message):
    text = _text_of(message.get("content") or "")
    if message["role"] == "tool":
        return Turn("tool", results=[(message.get("tool_call_id"), text)])
    calls = [each.get("id") for each in message.get("tool_calls") or []]
    return Turn(message["role"], [text] if text or not calls else [], calls)


def fault_in(request):
    """Why the provider would refuse this request, if it would."""
    turns, body = request.turns, request.body
    if not turns or turns[0].role != "user" or turns[-1].role == "assistant":
        return "the conversation must start and end with a user message"
    if any(not text.strip() for turn in turns for text in turn.texts):
        return "text content must not be blank"
    if request.provider == "openai" and body.get("tools") == []:
        return "Invalid 'tools': empty array. Expected an array with minimum length 1."
    if "tool_choice" in body and not request.tools:
        return "tool_choice is only allowed when tools are specified"
    if request.provider == "bedrock" and any(t.calls for t in turns) and not request.tools:
        return "The toolConfig field must be defined when using toolUse and toolResult blocks."
    if request.provider in ("openai", "ollama"):
        return _fault_in_chat(turns, by_id=request.provider == "openai")
    if not all(message["content"] for message in body["messages"]):
        return "the content of a message must not be empty"
    for before, turn in itertools.pairwise([Turn("assistant"), *turns]):
        if before.role == turn.role:
            return "roles must alternate between user and assistant"
        if sorted(before.calls) != sorted(id for id, _ in turn.results):
            return "each tool call needs exactly one result, in the next message"
    return None


def _fault_in_chat(turns, by_id):
    waiting = []
    for turn in turns:
        if turn.role == "tool":
            id = turn.results[0][0]
            if id in waiting:
                waiting.remove(id)
            elif by_id:  # Ollama gets a message for each block of a result.
                return "a tool message must answer a call in the message before"
        elif waiting and (by_id or turn.role == "user"):
            break
        else:
            waiting += turn.calls
    return "each tool call must be followed by its result" if waiting else None


def _frame(kind, payload):
    names = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    head = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in names.items()
    )
    body = json.dumps(payload).encode()
    frame = struct.pack(">II", 16 + len(head) + len(body), len(head))
    frame += struct.pack(">I", zlib.crc32(frame)) + head + body
    return frame + struct.pack(">I", zlib.crc32(frame))


def _bedrock(text, calls):
    yield _frame("messageStart", {"role": "assistant"})
    if text:
        yield _frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": text}})
        yield _frame("contentBlockStop", {"contentBlockIndex": 0})
    for index, each in enumerate(calls, bool(text)):
        at, use = {"contentBlockIndex": index}, {"toolUseId": each.id, "name": each.tool}
        yield _frame("contentBlockStart", at | {"start": {"toolUse": use}})
        delta = {"toolUse": {"input": json.dumps(each.args)}}
        yield _frame("contentBlockDelta", at | {"delta": delta})
        yield _frame("contentBlockStop", at)
    yield _frame("messageStop", {"stopReason": "tool_use" if calls else "end_turn"})
    usage = {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS}
    usage["totalTokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    yield _frame("metadata", {"usage": usage, "metrics": {"latencyMs": 1}})


def _anthropic(text, calls):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()

    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})] if text else []
    for each in calls:
        start = {"type": "tool_use", "id": each.id, "name": each.tool, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(each.args)}))
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock"}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
    yield event("message_start", message=message | {"content": [], "usage": usage})
    for index, (start, delta) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=start)
        yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    yield event("message_delta", delta=stop, usage={"output_tokens": OUTPUT_TOKENS})
    yield event("message_stop")


def _openai(text, calls):
    def chunk(*choices, **fields):
        head = {"id": "c1", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
        return f"data: {json.dumps({**head, 'choices': choices, **fields})}\n\n".encode()

    yield chunk({"index": 0, "delta": {"role": "assistant", "content": text}})
    for index, each in enumerate(calls):
        function = {"name": each.tool, "arguments": json.dumps(each.args)}
        use = {"index": index, "id": each.id, "type": "function", "function": function}
        yield chunk({"index": 0, "delta": {"tool_calls": [use]}})
    yield chunk({"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"})
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    yield chunk(usage=usage | {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS})
    yield b"data: [DONE]\n\n"


def _ollama(text, calls):
    def line(message, **fields):
        whole = {"model": "mock", "message": {"role": "assistant", **message}, **fields}
        return json.dumps(whole).encode() + b"\n"

    uses = [{"function": {"name": each.tool, "arguments": each.args}} for each in calls]
    yield line({"content": text, "tool_calls": uses}, done=False)
    usage = {"prompt_eval_count": INPUT_TOKENS, "eval_count": OUTPUT_TOKENS, "total_duration": 1}
    yield line({"content": ""}, done=True, done_reason="stop", **usage)


_STREAMS = {
    "bedrock": (_bedrock, "application/vnd.amazon.eventstream"),
    "anthropic": (_anthropic, "text/event-stream"),
    "openai": (_openai, "text/event-stream"),
    "ollama": (_ollama, "application/x-ndjson"),
}
_AWS_ERRORS = {
    403: "UnrecognizedClientException",
    404: "ResourceNotFoundException",
    429: "ThrottlingException",
    500: "InternalServerException",
    503: "ServiceUnavailableException",
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = [{"name": name, "model": name} for name in self.server.mock.installed]
        self._send(
            200 if self.path == "/api/tags" else 404, json.dumps({"models": models}).encode()
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        provider = next((name for end, name in _PATHS.items() if end in self.path), None)
        if not provider:
            return self._send(404, b"{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.mock.reply_to(Request(provider, self.path, headers, body))
        if isinstance(reply, Failure):
            return self._fail(provider, reply)
        stream, kind = _STREAMS[provider]
        text = "".join(part for part in reply if isinstance(part, str))
        calls = [part for part in reply if isinstance(part, Call)]
        return self._send(200, b"".join(stream(text, calls)), {"Content-Type": kind})

    def _fail(self, provider, failure):
        status, error = failure.status, {"type": "error", "message": failure.message}
        if provider == "bedrock":
            status = 403 if status == 401 else status
            kind = {"x-amzn-ErrorType": _AWS_ERRORS.get(status, "ValidationException")}
            return self._send(status, json.dumps(error).encode(), kind)
        body = {"error": failure.message if provider == "ollama" else error}
        return self._send(status, json.dumps(body).encode())

    def _send(self, status, body, headers=None):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with contextlib.suppress(ConnectionError):  # The client was stopped.
            super().handle()

    def log_message(self, *_):
        pass


class MockProviders:
    """`replies` may be endless. With a `key`, a request that lacks it is refused."""

    def __init__(self, replies=(), *, key=None, installed=(MODELS["ollama"],)):
        self.requests = []
        self.refusals = []
        """What was wrong with each malformed request."""
        self.key, self.installed = key, installed
        self._replies, self._ids = iter(replies), itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def play(self, replies):
        self._replies = iter(replies)

    def environment(self):
        return environment_for(self.address)

    def reply_to(self, request):
        self.requests.append(request)
        if self.key and not any(self.key in value for value in request.headers.values()):
            return Failure(401, "The key in the request is invalid.")
        reply = None if (fault := fault_in(request)) else next(self._replies, None)
        if reply is None:
            self.refusals.append(fault or "the script has no reply left")
            return Failure(400, self.refusals[-1])
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Failure):
            return reply
        return [
            Call(part.tool, part.args, f"call_{next(self._ids)}")
            if isinstance(part, Call)
            else part
            for part in (reply if isinstance(reply, list) else [reply])
        ]


def environment_for(address):
    """Sends each SDK's default client to `address`, with `KEY`."""
    return {
        "AWS_ENDPOINT_URL": address,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": "mock-secret",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "1",
        "ANTHROPIC_BASE_URL": address,
        "ANTHROPIC_API_KEY": KEY,
        "OPENAI_BASE_URL": f"{address}/v1",
        "OPENAI_API_KEY": KEY,
        "OLLAMA_HOST": address,
    }


def dead_address():
    """A loopback port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return f"http://127.0.0.1:{unused.getsockname()[1]}"
