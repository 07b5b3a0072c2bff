"""Token counts for a model call whose server reports none."""

import re

_BYTES_PER_TOKEN = 4
_TOKENS_OF_A_PICTURE = 1500
_BASE64 = re.compile(r"data:[\w/+.-]+;base64,|[A-Za-z0-9+/]{1000}")


def tokens_in(value: object) -> int:
    """Estimate the tokens of messages, tools or a reply. A picture counts as a fixed amount."""
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        value = value.model_json_schema()
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return sum(map(tokens_in, value))
    if isinstance(value, bytes) or (isinstance(value, str) and _is_encoded(value)):
        return _TOKENS_OF_A_PICTURE
    if isinstance(value, str | int | float):
        return -(-len(str(value).encode(errors="replace")) // _BYTES_PER_TOKEN)
    return 0


def _is_encoded(text: str) -> bool:
    return bool(_BASE64.match(text)) and len(set(text[:1000])) > 30
