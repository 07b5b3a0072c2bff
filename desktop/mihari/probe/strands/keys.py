"""Keeping keys from the tools of an agent without code, and out of what those tools return."""

import json
import subprocess
from collections.abc import Callable
from typing import Any

from strands.types.tools import ToolResult

from ..kit import scope
from ..kit.falsy_answer import with_texts
from ..kit.wrapping import Method, wrap
from ..wire import wire

_MASK = "[masked]"
NOTE = f"[Supervisor] {_MASK} stands for a key here. Never write it in the key's place."


def give_commands(environment: dict[str, str]) -> None:
    """The SDK's shell can only add to this process's variables, which the model's client needs."""

    def start(original: Method, child: object, *args: object, **options: object) -> None:
        original(child, *args, **options | ({"env": environment} if scope.current_call() else {}))

    wrap(subprocess.Popen, "__init__", start)


def hidden_in(result: ToolResult) -> ToolResult:
    """A tool's result with the keys masked. That of an agent with code comes back as it is."""
    keys = wire.start.plan.keys if wire.start.plan else ()
    if not keys:
        return result

    def masked(text: str) -> str:
        for key in keys:
            text = text.replace(key, _MASK).replace(json.dumps(key)[1:-1], _MASK)
        return text

    return {**result, "content": [_block_with(block, masked) for block in result["content"]]}


def _block_with(block: Any, change: Callable[[str], str]) -> Any:
    """A block with its texts changed. A file that is read as a document comes as bytes."""
    data = block.get("document", {}).get("source", {}).get("bytes")
    if isinstance(data, bytes):
        source = {"bytes": change(data.decode("latin-1")).encode("latin-1")}
        return {"document": block["document"] | {"source": source}}
    return with_texts(block, change)
