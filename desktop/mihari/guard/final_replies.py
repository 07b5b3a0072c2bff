"""Whether a model's last reply can stand as an answer."""

import re
from collections.abc import Collection

from mihari.words import Words, say

_REFUSED = re.compile(r"refus|filter|guardrail|safety|recitation|blocklist|prohibited|spii", re.I)
_CUT_SHORT = re.compile(r"max_\w*tokens|length|context_window|pause_turn|malformed|^error", re.I)

_THOUGHTS = re.compile(r"\A\s*<think>(?:(?!</think>).)*+(?:</think>|\Z)", re.DOTALL)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_FENCE = re.compile(r"```[\w-]*\s*(.*)```", re.DOTALL)
_MARKUP = re.compile(
    r"""(?:<\|?(?:tool_?calls?|tool_use|function_?calls?)\|?>|\[TOOL_(?:CALLS|REQUEST)\])
        \s*(?:[\[{<]|[\w.:-]++\s*+[\[({<])
    | <function=[\w.-]+>
    | <(?:\w+:)?invoke\ name=
    | <\|python_tag\|> | <\|tool_calls?_(?:section_)?begin\|> | <｜tool▁calls?▁begin｜>
    | \bto=functions\.\w
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAME = re.compile(r"""["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([\w.-]+)["']""")
_ARGUMENTS = re.compile(
    r"""["'](?:arguments|parameters|args|tool_input|action_input)["']\s*:\s*["']?\{"""
)
_DECLARATION = re.compile(r'"properties"\s*:')
_ENOUGH = 20_000
_EMPTY = say("The model's last reply was empty.")


def is_early_stop(stop: str) -> bool:
    """Whether a provider's reason for a reply's end means refused or cut short."""
    return bool(_REFUSED.search(stop) or _CUT_SHORT.search(stop))


def flaw_of_reply(stop: str, *, is_empty: bool) -> Words | None:
    if _REFUSED.search(stop):
        return say("The model's last reply was refused or blocked ({reason}).", reason=stop)
    if _CUT_SHORT.search(stop):
        return say("The model's last reply was cut short ({reason}).", reason=stop)
    return _EMPTY if is_empty else None


def flaw_of_answer(answer: str, tools: Collection[str]) -> Words | None:
    if _THOUGHTS.fullmatch(answer.strip()):
        return _EMPTY
    if not (looks_like_tool_call(answer) or _ends_with_call_of(tools, answer)):
        return None
    return say(
        "The answer reads as a tool call left as text, and Mihari saw no such call run. "
        "The model, or its chat template, may not support tools."
    )


def looks_like_tool_call(text: str) -> bool:
    """Whether a reply is a call that nothing ran. One that quotes or explains a call is not."""
    reply = _THOUGHTS.sub("", text).strip()
    if reply.startswith(("```tool_code", "```tool_call")):
        return True
    if reply.count("```") == 2 and (fenced := _FENCE.fullmatch(reply[:_ENOUGH])):
        reply = fenced[1]
    prose = _CODE.sub("", reply[:_ENOUGH]).strip()
    return bool(_MARKUP.search(prose)) or any(map(_is_call, (reply, prose.rpartition("\n")[2])))


def _ends_with_call_of(tools: Collection[str], text: str) -> bool:
    """Whether text ends with a block of code that calls one of these tools."""
    *_, block, after = ["", *text.rstrip().split("```")]
    call = block.partition("\n")[2].strip()
    name = _NAME.search(call[:_ENOUGH])
    return not after and _is_call(call) and name is not None and name[1] in tools


def _is_call(text: str) -> bool:
    """Whether text reads as a call, by its keys: such JSON is often malformed or cut short."""
    head = text[:_ENOUGH]
    return bool(
        re.match(r"\[?\s*\{", head)
        and _NAME.search(head)
        and _ARGUMENTS.search(head)
        and not _DECLARATION.search(head)
    )
