"""A command's exit code, where a tool reports it in a result that it marks as a success."""

from typing import Any

import msgspec

from mihari.session.arguments import is_command, name_key

_KEYS = ("exitcode", "exitstatus", "returncode")
_decode = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def reports_failure(args: Any, result: str) -> bool:
    """Whether a call that ran a command or code reports an exit code other than 0."""
    names = args if isinstance(args, dict) else ()
    if not any(is_command(name) or name_key(name) == "code" for name in names):
        return False
    try:
        fields = _decode(result)
        codes = [value for name, value in fields.items() if name_key(name) in _KEYS]
        return any(msgspec.json.decode(code, type=int | None) for code in codes)
    except (ValueError, RecursionError):
        return False
