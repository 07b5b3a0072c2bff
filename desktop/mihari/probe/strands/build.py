"""An agent without code, made from its definition."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from strands import Agent, tool, vended_tools

from ..report import Refusal, say
from . import own_keys
from .providers import make_model
from .traits import mark_as_reading

_MOST_ENTRIES = 1000


def build_agent(build: dict[str, Any]) -> Agent:
    tools = [_tool(name, build["model"]) for name in build["tools"]]
    if build["servers"]:
        from .mcp import start_servers

        tools += start_servers(build["servers"])
    own_keys.give_commands(build["tool_environment"])
    _refuse_twins([each.tool_name for each in tools])
    # The SDK's file tools take absolute paths only, so the model has to know where it is.
    where = f"Your working folder is {os.getcwd()}. Give tools absolute paths." if tools else ""
    return Agent(
        model=make_model(build["model"], has_tools=bool(tools)),
        name=build["name"],
        system_prompt=f"{build['system_prompt']}\n\n{where}".strip() or None,
        tools=tools,
        callback_handler=None,
    )


def _tool(name: str, model: dict[str, Any]) -> Any:
    if name == "list_files":
        made: Any = tool(list_files)
    elif name == "read":
        # An image or a PDF in the history would fail every later call to most other models.
        made = vended_tools.make_read(media="claude" in model["id"])
    elif name == "web_fetch":
        return vended_tools.make_web_fetch(mode="markdown")  # The default calls a model itself.
    else:
        return getattr(vended_tools, name)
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


def _refuse_twins(names: list[str]) -> None:
    """A rule names a tool, so one name must not stand for two."""
    for name, times in Counter(name.replace("-", "_") for name in names).items():
        if times > 1:
            raise Refusal(
                say("Two tools are called {name}.", name=name),
                advice=say('Give one of the MCP servers a "prefix", or leave one tool out.'),
            )
