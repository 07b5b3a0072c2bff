"""A model whose chat template lacks tools writes its call as text, and the run looks a success."""

import re

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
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
_NAME = re.compile(r"""["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'][\w.-]+["']""")
_ARGUMENTS = re.compile(
    r"""["'](?:arguments|parameters|args|tool_input|action_input)["']\s*:\s*["']?\{"""
)
_DECLARATION = re.compile(r'"properties"\s*:')
_ENOUGH = 20_000


def looks_like_tool_call(text: str) -> bool:
    """Whether a reply is a call that nothing ran. One that quotes or explains a call is not."""
    reply = _THOUGHTS.sub("", text).strip()
    if reply.startswith(("```tool_code", "```tool_call")):
        return True
    if reply.count("```") == 2 and (fenced := _FENCE.fullmatch(reply[:_ENOUGH])):
        reply = fenced[1]
    prose = _CODE.sub("", reply[:_ENOUGH]).strip()
    return bool(_MARKUP.search(prose)) or any(map(_is_call, (reply, prose.rpartition("\n")[2])))


def _is_call(text: str) -> bool:
    """By its keys, not by parsing: such JSON is often malformed, or cut short."""
    head = text[:_ENOUGH]
    return bool(
        re.match(r"\[?\s*\{", head)
        and _NAME.search(head)
        and _ARGUMENTS.search(head)
        and not _DECLARATION.search(head)
    )
