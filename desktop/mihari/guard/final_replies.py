"""Whether a model's last reply can stand as an answer."""

import re

from mihari.guard.text_calls import looks_like_tool_call
from mihari.words import Words, say

_REFUSED = re.compile(r"refus|filter|guardrail|safety|recitation|blocklist|prohibited|spii", re.I)
_CUT_SHORT = re.compile(r"max_\w*tokens|length|context_window|pause_turn|malformed|^error", re.I)


def is_early_stop(stop: str) -> bool:
    """`stop` is the reason for a reply's end, as any provider names it."""
    return bool(_REFUSED.search(stop) or _CUT_SHORT.search(stop))


def flaw_of_reply(stop: str, *, is_empty: bool) -> Words | None:
    if _REFUSED.search(stop):
        return say("The model's last reply was refused or blocked ({reason}).", reason=stop)
    if _CUT_SHORT.search(stop):
        return say("The model's last reply was cut short ({reason}).", reason=stop)
    return say("The model's last reply was empty.") if is_empty else None


def flaw_of_answer(answer: str) -> Words | None:
    if not looks_like_tool_call(answer):
        return None
    return say(
        "The answer reads as a tool call left as text, and Mihari saw no such call run. "
        "The model, or its chat template, may not support tools."
    )
