"""A prompt with columns in it, as in `Look up {order}`. Not str.format: a name is only a name."""

import re
import unicodedata
from collections.abc import Sequence

from mihari.session import display
from mihari.words import MihariError

Row = tuple[int, dict[str, str]]
"""A line's number, and its value for each of the template's keys."""

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


def key_of(name: str) -> str:
    """Case, width, spaces, hyphens and underscores don't tell columns apart."""
    return re.sub(r"[\s_\ufeff-]+", "", unicodedata.normalize("NFKC", name).casefold()).rstrip("?")


class Template:
    def __init__(self, text: str, option: str = "") -> None:
        """`option` stands before a template that advice suggests."""
        self._text, self._option = text, option
        found = [field[1] for field in _FIELD.finditer(text) if field[1] is not None]
        self.names = {key_of(name): name.strip() for name in found}
        self.keys = list(self.names)
        self._required = [key for key, name in self.names.items() if not name.endswith("?")]
        if not self.keys or "" in self.keys:
            raise MihariError(
                "The template must name a column, as in {example}. For a file of plain lines, "
                "write {plain}.",
                example='"Look up {order}"',
                plain="{line}",
            )

    def check(self, values: dict[str, str], line: int) -> None:
        """A prompt with a hole in it could make an agent guess. `{note?}` may be empty."""
        wanted = self._required if any(values.values()) else self.keys
        if empty := next((self.names[key] for key in wanted if not values[key]), None):
            if not any(values.values()):
                raise MihariError(
                    "Line {line} has nothing under {name}. Fill it in, or remove the line.",
                    line=line,
                    name=empty,
                )
            raise MihariError(
                "Line {line} has nothing under {name}. Fill it in, or if it may be empty, write "
                "{optional} in the template.",
                line=line,
                name=empty,
                optional="{" + empty + "?}",
            )

    def fill(self, values: dict[str, str]) -> str:
        return _FIELD.sub(
            lambda field: field[0][0] if field[1] is None else values[key_of(field[1])], self._text
        )

    def places_in(self, columns: Sequence[str], line: int) -> dict[str, int]:
        """Where each key stands among `columns`."""
        keys = [key_of(column) for column in columns]
        for key, name in self.names.items():
            if key not in keys:
                raise _no_column(name, columns, line, self._option)
            if keys.count(key) > 1:
                raise MihariError(
                    "Line {line} has two columns named {name}. Rename one.", line=line, name=name
                )
        return {key: keys.index(key) for key in self.keys}


def _no_column(name: str, columns: Sequence[str], line: int, option: str) -> MihariError:
    named = [display.one_line(column, 40) for column in columns if column.strip()]
    if name == "prompt":
        return MihariError(
            "Line {line} has no column named prompt, only: {columns}. Give a template, as in "
            "{example}. If each line is a prompt, save the file as .txt.",
            line=line,
            columns=", ".join(named[:20]),
            example=option + '"Look up {' + next(iter(named), "order") + '}"',
        )
    return MihariError(
        "Line {line} has no column named {name}, only: {columns}. For a plain brace in the "
        "template, write it twice.",
        line=line,
        name=display.one_line(name, 40),
        columns=", ".join(named[:20]),
    )
