"""One request to a chat model and its reply, whichever method of the model carries them."""

import contextlib
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import ensure_config

from .. import protocol as p
from ..kit import scope
from ..kit.histories import make_ids_unique
from ..kit.model_calls import NO_ANSWER, ModelCall, drop_tool_options
from ..langchain import known_tools
from ..langchain.tool_inputs import tools_of
from ..protocol import Json
from ..wire import wire
from . import notes, recursion_limit
from .messages import Messages, paired
from .runs import Run

_PROVIDERS = {"amazon_bedrock": "bedrock", "anthropic-bedrock": "bedrock", "google_genai": "gemini"}
_CALL_BLOCKS = ("tool_use", "tool_call", "tool_call_chunk", "function_call")


class Exchange(BaseCallbackHandler):
    """By itself, a call outside any graph: it is counted, and otherwise left as it is."""

    run_inline = True

    def __init__(self, model: BaseChatModel, messages: Messages, options: dict[str, Any]) -> None:
        names = model._get_ls_params(**options)
        provider = names.get("ls_provider", "")
        self.call = ModelCall(names.get("ls_model_name") or "", _PROVIDERS.get(provider, provider))
        self.model, self.messages, self.options = model, messages, options
        self.reply: Any = None
        """Set early if the supervisor answers in the model's place, or cuts it off."""

    def permission(self) -> "Future[p.ModelVerdict]":
        return self.call.permission_aside()

    def prepare(self, verdict: p.ModelVerdict) -> None:
        wire.raise_if_stopped()

    @property
    def is_last(self) -> bool:
        return self.call.only_tools is not None

    def under_way(self) -> contextlib.AbstractContextManager[None]:
        self.call.as_given = lambda: {
            "messages": list(map(_as_json, self.messages)),
            "tools": self.options.get("tools") or [],
        }
        return self.call.under_way((list(map(_payload, self.messages)), self.options.get("tools")))

    def add_part(self, part: BaseMessage) -> None:
        """Take a part of the reply."""
        wire.raise_if_stopped()

    def mark(self, reply: BaseMessage) -> None:
        """Leave on the reply what the graph's state should keep of this call."""

    def finish(self, reply: BaseMessage) -> None:
        self.reply = reply
        usage = getattr(reply, "usage_metadata", None) or {}
        if usage.get("total_cost") == 0:  # LangChain's mark on a reply from its cache.
            self.call.end_unpaid()
        else:
            self.call.end(_usage(usage), _payload(reply), _stop_reason(reply), _is_empty(reply))


class _Cut(BaseException):
    """Ends a stream. LangChain would log an `Exception`, and middleware would retry it."""


class Iteration(Exchange):
    """A model call inside a graph, which the guards may change, answer or cut off."""

    def __init__(
        self, run: Run, model: BaseChatModel, messages: Messages, options: dict[str, Any]
    ) -> None:
        super().__init__(model, messages, options)
        self._run, self._scope = run, scope.current() or run.scope
        self._notes: list[str] = []
        self._has_spoken = False

    def permission(self) -> "Future[p.ModelVerdict]":
        run = self._run
        is_own = run.holds(self._scope)
        is_restorable = is_own and run.step_calls.before_model_call(self.messages, run.step)
        ceiling = recursion_limit.ceiling(run) if is_own else None
        run.model_step = run.step if is_own else run.model_step
        return self.call.permission(
            self._scope,
            agent=run.label if is_own or not self._scope.call else self._scope.call.tool,
            owner=run.step_calls.owner if is_restorable else None,
            ceiling=ceiling,
            node=str(ensure_config()["metadata"].get("langgraph_node", "")),
        )

    def prepare(self, verdict: p.ModelVerdict) -> None:
        super().prepare(verdict)
        if isinstance(verdict, p.SkipModel):
            self.reply = AIMessage(verdict.text)
            return
        recursion_limit.iterations[self._scope.turn] += not verdict.is_retry
        self._notes = notes.due(self._scope, self.messages, verdict.notes)
        self.call.gated_tools = {*tools_of(self._run.loop), *known_tools.without_code()}
        self.call.likely_gated_tools = known_tools.only_invoked()
        self.messages = notes.inserted(paired(self.messages), self._notes)
        if verdict.is_last:
            recursion_limit.halted.add(self._scope.turn)
            real_tools = tools_of(self._run.loop)
            self.call.only_tools = _take_tools_out(self.options, verdict.final_tool, real_tools)

    @contextlib.contextmanager
    def under_way(self) -> Iterator[None]:
        with super().under_way():
            try:
                yield
            except _Cut:
                self.finish(AIMessage(self.call.cut_text()))

    def add_part(self, part: BaseMessage) -> None:
        blocks: list[Json] = list(part.content_blocks)
        for block in blocks:
            if block["type"] in ("text", "reasoning") and (text := block.get(block["type"])):
                self._has_spoken = True
                self.call.text(text, reasoning=block["type"] == "reasoning")
        super().add_part(part)
        if self.call.is_cut and self.reply is None:
            raise _Cut

    def mark(self, reply: BaseMessage) -> None:
        notes.attach(reply, self._notes)

    def finish(self, reply: BaseMessage) -> None:
        self.reply = reply
        if not self._has_spoken:
            self.add_part(reply)
        super().finish(reply)
        self.mark(reply)
        if not isinstance(reply, AIMessage):
            return
        if self.is_last:
            _drop_calls(reply, self.call)
        make_ids_unique(reply.tool_calls, "id")
        if self._run.holds(self._scope):
            ours = [e for e in reply.tool_calls if e["name"] not in self.call.passed_on_tools]
            self._run.step_calls.expect(ours, self._run.step)

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: object) -> None:
        """Take a token. Only a model that would stream anyway calls this."""
        self.add_part(chunk.message if chunk else AIMessage(token))


def _take_tools_out(
    options: dict[str, Any], final_tool: str | None, real_tools: Collection[str]
) -> set[str]:
    """Make a request a last call. Returns the names of those that stay."""
    # A forced tool that no node runs is the schema of a structured answer.
    is_forced = options.get("tool_choice") not in (None, "auto", {"type": "auto"})
    kept = [
        spec
        for spec in options.get("tools") or []
        if _name(spec) == final_tool or (is_forced and _name(spec) not in real_tools)
    ]
    if not kept:
        drop_tool_options(options)
    elif len(kept) < len(options["tools"]):
        options["tools"] = kept
        if not isinstance(options.get("tool_choice"), str):  # It may name one that has gone.
            options.pop("tool_choice", None)
    return set(map(_name, kept))


def _name(spec: object) -> str:
    if not isinstance(spec, dict):
        return str(getattr(spec, "name", ""))
    return str((spec.get("function") or spec.get("toolSpec") or spec).get("name", ""))


def _drop_calls(reply: AIMessage, call: ModelCall) -> None:
    reply.tool_calls = [each for each in reply.tool_calls if call.may_call(each["name"])]
    reply.invalid_tool_calls = []
    reply.additional_kwargs.pop("tool_calls", None)
    if isinstance(reply.content, list):
        reply.content = [block for block in reply.content if _may_stay(block, call)]
    if not reply.tool_calls and not reply.text.strip():
        reply.content = NO_ANSWER


def _may_stay(block: Json, call: ModelCall) -> bool:
    is_call = isinstance(block, dict) and block.get("type") in _CALL_BLOCKS
    return not is_call or call.may_call(block.get("name"))


def _as_json(message: BaseMessage) -> Json:
    role = {"human": "user", "ai": "assistant"}.get(message.type, message.type)
    extra = {name: getattr(message, name, None) for name in ("tool_calls", "tool_call_id")}
    return {"role": role, "content": message.content} | {k: v for k, v in extra.items() if v}


def _payload(message: BaseMessage) -> Json:
    return message.content, getattr(message, "tool_calls", None)


def _stop_reason(reply: BaseMessage) -> str:
    """Each provider has its own name for it."""
    blocks = reply.content if isinstance(reply.content, list) else []
    kinds = [each.get("type") for each in blocks if isinstance(each, dict)]
    if reply.additional_kwargs.get("refusal") or "refusal" in kinds:
        return "refusal"
    details = {
        **reply.response_metadata,
        **(reply.response_metadata.get("incomplete_details") or {}),
    }
    names = ("reason", "stop_reason", "stopReason", "finish_reason", "done_reason")
    return next((str(details[name]) for name in names if details.get(name)), "")


def _is_empty(reply: BaseMessage) -> bool:
    blocks: list[Json] = list(reply.content_blocks)
    return all(each["type"] == "reasoning" or not each.get("text", "…").strip() for each in blocks)


def _usage(usage: Json) -> p.Usage:
    details = usage.get("input_token_details") or {}

    def total(*endings: str) -> int:
        return sum(count or 0 for name, count in details.items() if name.endswith(endings))

    # OpenAI puts a service tier before these names. Claude's writes are split by their lifetime.
    return p.Usage(
        input=usage.get("input_tokens") or 0,
        output=usage.get("output_tokens") or 0,
        cache_read=total("cache_read"),
        cache_write=total("cache_creation") or total("5m_input_tokens", "1h_input_tokens"),
        reasoning=(usage.get("output_token_details") or {}).get("reasoning") or 0,
    )
