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
        if getattr(self.model, "stream_usage", False) is None:  # Else a stream has no counts.
            self.model = self.model.model_copy(update={"stream_usage": True})

    @property
    def is_last(self) -> bool:
        return False

    @contextlib.contextmanager
    def under_way(self) -> Iterator[None]:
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
        self._turn.end(**_usage(getattr(reply, "usage_metadata", None) or {}))


def _usage(usage: Any) -> dict[str, int]:
    if usage.get("total_cost") == 0:  # LangChain's mark on a reply from its cache.
        return {}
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
