"""A result that reports a command's exit code and output: JSON, or a `CompletedProcess`."""

import ast
import functools
from typing import Any, NamedTuple

import msgspec

from mihari.session.arguments import name_key

_EXIT_CODE = ("exitcode", "exitstatus", "returncode")
_OUTPUT, _ERRORS = ("stdout", "output"), ("stderr", "error")
_decode = msgspec.json.Decoder(dict[str, object]).decode


class CommandResult(NamedTuple):
    exit_code: int
    output: str
    errors: str
    others: dict[str, object]


@functools.lru_cache(maxsize=64)  # A row is drawn many times.
def read_result(result: str) -> CommandResult | None:
    """None for any other result."""
    try:
        is_repr = result.startswith("CompletedProcess(")
        fields = _keywords_of(result) if is_repr else _decode(result)
    except (ValueError, TypeError, SyntaxError, RecursionError):
        return None

    def take(names: tuple[str, ...], kind: type) -> list[Any]:
        found = [key for key in fields if name_key(key) in names and type(fields[key]) is kind]
        return [fields.pop(key) for key in found]

    if not (codes := take(_EXIT_CODE, int)):
        return None
    output, errors = ("\n".join(take(names, str)) for names in (_OUTPUT, _ERRORS))
    return CommandResult(next(filter(None, codes), 0), output, errors, fields)


def _keywords_of(text: str) -> dict[str, object]:
    """What a tool's result looks like when it returns that of `subprocess.run`."""
    keywords = getattr(ast.parse(text, mode="eval").body, "keywords", [])
    values = {each.arg: ast.literal_eval(each.value) for each in keywords if each.arg != "args"}
    return {
        name: value.decode(errors="replace") if isinstance(value, bytes) else value
        for name, value in values.items()
    }
