"""`strands_tools` asks on the terminal, without `input`. Here it asks through Mihari."""

import re
from types import ModuleType

from ..kit import questions, scope

_MARKUP = re.compile(r"</?\w+>")
_CONSENT_HINT = "[y/*]"


async def _ask(
    prompt: str, default: str = "", keyboard_interrupt_return_default: bool = True
) -> str:
    if _CONSENT_HINT not in prompt:
        return questions.ask_input(_MARKUP.sub("", prompt)) or default
    call = scope.current_call()
    if call and call.by_person:
        return "y"
    answer = questions.ask_input(_MARKUP.sub("", prompt))
    return "no" if answer == "n" else answer  # After a bare "n", the tool would ask why.


def take_over(user_input: ModuleType) -> None:
    user_input.__dict__["get_user_input_async"] = _ask
