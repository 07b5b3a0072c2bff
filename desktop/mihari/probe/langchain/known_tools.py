"""Which tools a hand-written node is likely to run through their own methods, and so their gate.

Such a call is asked about as it starts, where it can be parked. Any other is decided at the
model's API. The guess only ever moves a question to there, which is earlier.
"""

import functools
import re
from pathlib import Path

from langchain_core.tools.base import BaseTool

from ..kit import user_code
from ..kit.wrapping import Method

_TAKES_FUNCTION_OUT = re.compile(rb"\.(?:func|coroutine|__wrapped__|_a?run)\b")

_functions: dict[str, list[object] | None] = {}
"""By a tool's name: the functions that it wraps. None for a class of the user's."""


def on_creation(original: Method, tool: BaseTool, **options: object) -> None:
    original(tool, **options)
    wrapped = [each for name in ("func", "coroutine") if (each := getattr(tool, name, None))]
    _functions[tool.name] = wrapped if wrapped or type(tool).__name__ == "StructuredTool" else None


def without_code() -> set[str]:
    """Those that are only the schema of a structured answer."""
    return {name for name, functions in list(_functions.items()) if functions == []}


def only_invoked() -> set[str]:
    """Those whose function the user's code has no evident way to call."""
    modules = user_code.modules()
    if any(_takes_function_out(str(each.__file__)) for each in modules):
        return set()
    named = {id(value) for module in modules for value in list(vars(module).values())}
    return {
        name
        for name, functions in list(_functions.items())
        if named.isdisjoint(map(id, functions or []))
    }


@functools.cache
def _takes_function_out(file: str) -> bool:
    try:
        return _TAKES_FUNCTION_OUT.search(Path(file).read_bytes()) is not None
    except OSError:
        return False
