"""The last model call of a halted task, which must answer and not call tools."""

from typing import Any

from ..turns import NO_ANSWER

_ABOUT_TOOLS = ("tools", "tool_choice", "parallel_tool_calls", "tool_config")
_CALL_BLOCKS = ("tool_use", "tool_call", "tool_call_chunk", "function_call")


def restrict(options: dict[str, Any], final_tool: str | None, real_tools: Any) -> set[str]:
    """Take the tools out of a request. Returns the names of those that stay."""
    # A forced tool that no node runs is the schema of a structured answer.
    is_forced = options.get("tool_choice") not in (None, "auto", {"type": "auto"})
    kept = [
        spec
        for spec in options.get("tools") or []
        if _name(spec) == final_tool or (is_forced and _name(spec) not in real_tools)
    ]
    if not kept:
        for name in _ABOUT_TOOLS:
            options.pop(name, None)
    elif len(kept) < len(options["tools"]):
        options["tools"] = kept
        if not isinstance(options.get("tool_choice"), str):  # It may name one that has gone.
            options.pop("tool_choice", None)
    return set(map(_name, kept))


def _name(spec: Any) -> str:
    if not isinstance(spec, dict):
        return str(getattr(spec, "name", ""))
    return str((spec.get("function") or spec.get("toolSpec") or spec).get("name", ""))


def drop_calls(reply: Any, allowed: set[str]) -> None:
    """A model may call a tool that it wasn't offered."""
    reply.tool_calls = [each for each in reply.tool_calls if each["name"] in allowed]
    reply.invalid_tool_calls = []
    reply.additional_kwargs.pop("tool_calls", None)
    if isinstance(reply.content, list):
        reply.content = [block for block in reply.content if _may_stay(block, allowed)]
    if not reply.tool_calls and not reply.text.strip():
        reply.content = NO_ANSWER


def _may_stay(block: Any, allowed: set[str]) -> bool:
    is_call = isinstance(block, dict) and block.get("type") in _CALL_BLOCKS
    return not is_call or block.get("name") in allowed
