"""What is known of a tool by its identity. A name earns no trust."""

from strands.types.tools import AgentTool

from ..protocol import Trait

_HANDOFFS = ("strands.vended_tools.handoff_to_user", "strands_tools.handoff_to_user")
_INTERNAL = (*_HANDOFFS, "strands.multiagent.swarm", "strands.tools.structured_output")

_reading: list[object] = []


def mark_as_reading(tool: object) -> None:
    """Mark a tool that Mihari itself gives an agent, and knows only to read."""
    _reading.append(tool)


def _module_of(tool: object) -> str:
    return str(getattr(tool, "_tool_func", type(tool)).__module__)


def trait_of(tool: object) -> Trait:
    if any(tool is each for each in _reading):
        return "reads"
    return "internal" if _module_of(tool).startswith(_INTERNAL) else ""


def wants_free_text(tool: object) -> bool:
    return _module_of(tool).startswith(_HANDOFFS)


def relays_interrupts(call: object) -> bool:
    """The SDK's own tools pass a sub-agent's interrupts up to their caller."""
    return _module_of(getattr(call, "selected", None)).startswith("strands.")


def description_of(tool: AgentTool) -> str:
    return str(tool.tool_spec.get("description") or "")
