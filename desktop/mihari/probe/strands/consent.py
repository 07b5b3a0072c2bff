"""`strands_tools` asks on the terminal, without `input`. Here it asks through Mihari."""

import functools
import re
from types import ModuleType

from .. import console
from ..kit import scope
from ..kit.wrapping import Method

_MARKUP = re.compile(r"</?\w+>")
_CONSENT_HINT = "[y/*]"


def _read(prompt: str) -> str:
    return console.ask(_MARKUP.sub("", prompt).rstrip(" ") + " ")


async def _ask(
    original: Method, prompt: str, default: str = "", *args: object, **options: object
) -> str:
    if _CONSENT_HINT not in prompt and console.is_terminal:  # A chat keeps its line editor.
        return str(await original(prompt, default, *args, **options))
    if _CONSENT_HINT not in prompt:
        return _read(prompt) or default
    call = scope.current_call()
    if call and call.by_person:
        return "y"
    answer = _read(prompt)
    return "no" if answer == "n" else answer  # After a bare "n", the tool would ask why.


def take_over(user_input: ModuleType) -> None:
    vars(user_input)["get_user_input_async"] = functools.partial(
        _ask, user_input.get_user_input_async
    )
