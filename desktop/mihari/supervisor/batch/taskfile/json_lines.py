"""Tasks as JSON Lines: an object, or a prompt in quotes, on each line."""

from collections.abc import Iterator

import msgspec

from mihari.supervisor.batch.taskfile.template import Row, Template
from mihari.words import MihariError

# Raw, so that 1.10 and a 20-digit id reach the prompt as they were written.
_decode = msgspec.json.Decoder(dict[str, msgspec.Raw] | str).decode


def is_object(line: str) -> bool:
    try:
        return isinstance(_decode(line), dict)
    except (ValueError, RecursionError):
        return False


def rows(text: str, template: Template) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            try:
                fields = _fields(line)
            except (ValueError, RecursionError) as error:
                raise MihariError(
                    "Line {line} is not a JSON object ({cause}). Write one object on each line.",
                    line=number,
                    cause=str(error),
                ) from None
            values = list(fields.values())
            places = template.places_in(list(fields), number)
            yield number, {key: values[place].strip() for key, place in places.items()}


def _fields(line: str) -> dict[str, str]:
    value = _decode(line)
    if isinstance(value, str):
        return {"prompt": value}
    return {name: _text(bytes(raw)) for name, raw in value.items()}


def _text(raw: bytes) -> str:
    if raw.startswith(b'"'):
        return msgspec.json.decode(raw, type=str)
    return "" if raw == b"null" else raw.decode()
