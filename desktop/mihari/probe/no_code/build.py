"""An agent without code, made from its definition."""

import os
from collections import Counter
from pathlib import Path

from strands import Agent, tool, vended_tools
from strands.types.tools import AgentTool

from ..kit.reporting import CannotRun, say
from ..protocol import AgentPlan, ModelPlan
from ..strands import keys
from ..strands.traits import mark_as_reading
from .providers import make_model

_MOST_ENTRIES = 1000


def build_agent(plan: AgentPlan) -> Agent:
    tools = [_tool(name, plan.model) for name in plan.tools]
    if plan.servers:
        from .mcp import start_servers

        tools += start_servers(plan.servers)
    keys.give_commands(plan.tool_environment)
    _refuse_duplicates([each.tool_name for each in tools])
    # The SDK's file tools take absolute paths only, so the model has to know where it is.
    where = f"Your working folder is {os.getcwd()}. Give tools absolute paths." if tools else ""
    return Agent(
        model=make_model(plan.model, has_tools=bool(tools)),
        name=plan.name,
        system_prompt=f"{plan.system_prompt}\n\n{where}".strip() or None,
        tools=list(tools),
        callback_handler=None,
    )


def _tool(name: str, model: ModelPlan) -> AgentTool:
    made: AgentTool
    if name == "list_files":
        made = tool(list_files)
    elif name == "read":
        # An image or a PDF in the history would fail every later call to most other models.
        made = vended_tools.make_read(media="claude" in model.id)
    elif name == "web_fetch":
        made = vended_tools.make_web_fetch(mode="markdown")  # The default calls a model itself.
    else:
        made = getattr(vended_tools, name)
    if name in ("list_files", "read"):
        mark_as_reading(made)
    return made


def list_files(path: str) -> str:
    """List what is in one folder. The names of folders end in a slash.

    Args:
        path: The folder's absolute path.
    """
    # As strict as the SDK's own tools, so that the path means just what the rules took it for.
    if not os.path.isabs(path) or ".." in Path(path).parts:
        raise ValueError(f"Give an absolute path with no '..', such as {os.getcwd()}")
    with os.scandir(path) as entries:
        names = sorted(entry.name + "/" * entry.is_dir() for entry in entries)
    if len(names) > _MOST_ENTRIES:
        names[_MOST_ENTRIES:] = [f"[and {len(names) - _MOST_ENTRIES} more]"]
    return "\n".join(names) or "[The folder is empty.]"


def _refuse_duplicates(names: list[str]) -> None:
    """Raise if two tools have one name, since a rule names a tool."""
    for name, times in Counter(name.replace("-", "_") for name in names).items():
        if times > 1:
            raise CannotRun(
                say("Two tools are called {name}.", name=name),
                advice=say('Give one of the MCP servers a "prefix", or leave one tool out.'),
            )
