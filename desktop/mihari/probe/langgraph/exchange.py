"""One request to a chat model and its reply, whichever method of the model carries them."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from ..turns import Turn
from ..wire import Message, wire

_PROVIDERS = {"amazon_bedrock": "bedrock", "anthropic-bedrock": "bedrock", "google_genai": "gemini"}


class Exchange(BaseCallbackHandler):
    """By itself, a call outside any graph: it is counted, and otherwise left as it is."""

    run_inline = True

    def __init__(self, model: Any, messages: list[Any], options: dict[str, Any]) -> None:
        self._turn = Turn()
        self.model, self.messages, self.options = model, messages, options
        self.reply: Any = None
        """Set early if the supervisor answers in the model's place, or cuts it off."""

    def identify(self) -> tuple[str, str]:
        """The model's name, and its provider."""
        names = self.model._get_ls_params(**self.options)
        provider = names.get("ls_provider", "")
        return names.get("ls_model_name") or "", _PROVIDERS.get(provider, provider)

    def permission(self) -> "Future[Message]":
        return self._turn.permission_aside(*self.identify())

    def prepare(self, verdict: Message) -> None:
        wire.check()

    @property
    def is_last(self) -> bool:
        return False

    @contextlib.contextmanager
    def under_way(self) -> Iterator[None]:
        self._turn.request = (list(map(_payload, self.messages)), self.options.get("tools"))
        try:
            yield
        except Exception as error:
            self._turn.fail(error)
            raise
        except BaseException:
            self._turn.end()
            raise

    def hear(self, part: Any) -> None:
        """A part of the reply has come."""
        wire.check()

    def mark(self, reply: Any) -> None:
        """Leave on the reply what the graph's state should keep of this call."""

    def finish(self, reply: Any) -> None:
        self.reply = reply
        usage = getattr(reply, "usage_metadata", None) or {}
        if usage.get("total_cost") == 0:  # LangChain's mark on a reply from its cache.
            self._turn.end_unpaid()
        else:
            self._turn.end(_usage(usage), _payload(reply), _stop_reason(reply), _is_empty(reply))


def _payload(message: Any) -> Any:
    return message.content, getattr(message, "tool_calls", None)


def _stop_reason(reply: Any) -> str:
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


def _is_empty(reply: Any) -> bool:
    blocks = reply.content_blocks
    return all(each["type"] == "reasoning" or not each.get("text", "…").strip() for each in blocks)


def _usage(usage: Any) -> dict[str, int]:
    details = usage.get("input_token_details") or {}

    def total(*endings: str) -> int:
        return sum(count or 0 for name, count in details.items() if name.endswith(endings))

    # OpenAI puts a service tier before these names. Claude's writes are split by their lifetime.
    return {
        "input": usage.get("input_tokens") or 0,
        "output": usage.get("output_tokens") or 0,
        "cache_read": total("cache_read"),
        "cache_write": total("cache_creation") or total("5m_input_tokens", "1h_input_tokens"),
    }
