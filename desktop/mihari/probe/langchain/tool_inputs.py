"""A tool's input, as a person is shown it and as the tool then gets it."""

import contextlib
import hashlib
from typing import Any

from langchain_core.tools.base import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ..protocol import Json, to_json


def tools_of(graph: Any) -> dict[str, BaseTool]:
    """Those of its `ToolNode`s, by name. It takes a graph, or the loop that runs one."""
    nodes = [getattr(node, "bound", None) for node in graph.nodes.values()]
    return {k: v for node in nodes for k, v in getattr(node, "tools_by_name", {}).items()}


def schema_of(tool: BaseTool) -> dict[str, Json] | None:
    with contextlib.suppress(Exception):  # One that only code calls may take any Python type.
        return dict(convert_to_openai_tool(tool)["function"]["parameters"])
    return None


def is_part(asked: Json, given: Json) -> bool:
    """Whether `given` holds all of the model's arguments. A node may add more."""
    return isinstance(asked, dict) and all(given.get(name) == asked[name] for name in asked)


def _digest(args: Json) -> str:
    return hashlib.sha256(to_json(args).encode(errors="replace")).hexdigest()[:16]


class ToolInput:
    """A model's call with its id, a dict of arguments, or the text for a tool's only argument."""

    def __init__(self, tool: BaseTool, given: Json, key: str | None) -> None:
        self.tool, self._given = tool.name, given
        self._is_request = isinstance(given, dict) and given.get("type") == "tool_call"
        self.key = given.get("id") if self._is_request else key
        self._all = given["args"] if self._is_request else given
        if isinstance(self._all, dict):
            self.shown = tool._filter_injected_args(self._all)
        else:
            self.shown = {next(iter(tool.args), "input"): self._all}
        self.digest = _digest(self.shown)
        self.injected = _digest(self._injected_scalars())

    def _injected_scalars(self) -> dict[str, Json]:
        """The injected values that make it another call, such as a user's id. A state doesn't."""
        given = self._all if isinstance(self._all, dict) else {}
        hidden = {name: value for name, value in given.items() if name not in self.shown}
        return {
            k: v for k, v in hidden.items() if isinstance(v, str | int | float) and v != self.key
        }

    def reveal(self, requested: Json) -> None:
        """Show an argument that is meant to be injected, if it came from the model."""
        if isinstance(self._all, dict) and isinstance(requested, dict):
            self.shown |= {k: v for k, v in requested.items() if self._all.get(k, self) == v}

    def with_args(self, args: Json) -> Json:
        if isinstance(self._all, dict):
            args = {**args, **{k: v for k, v in self._all.items() if k not in self.shown}}
        elif args == self.shown:
            return self._given
        return {**self._given, "args": args} if self._is_request else args
