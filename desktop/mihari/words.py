"""Sentences for people: stored in English, shown in the reader's language."""

import re

import msgspec

from mihari import places

LANGUAGES = ("en", "ja")

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_catalog: dict[str, str] = {}


class Words(msgspec.Struct, frozen=True, omit_defaults=True):
    """A sentence that can be stored now and translated when it is read."""

    text: str
    values: dict[str, "str | int | Words"] = {}

    def __str__(self) -> str:
        return _fill(_catalog.get(self.text, self.text), self.values)


def say(text: str, /, **values: "str | int | Words") -> Words:
    """A sentence to store or pass on. `text` is a literal, so that it can be translated."""
    return Words(text, values)


def tr(text: str, /, **values: "str | int | Words") -> str:
    """A sentence to show now. `text` is a literal, so that it can be translated."""
    return str(Words(text, values))


def use_language(language: str) -> None:
    _catalog.clear()
    if language != "en":
        source = places.resource("translations", f"{language}.json").read_bytes()
        _catalog.update(msgspec.json.decode(source, type=dict[str, str]))


def _fill(template: str, values: "dict[str, str | int | Words]") -> str:
    # Not str.format: a journal may be someone else's, and its templates must stay inert.
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


class MihariError(Exception):
    """Something that the person can put right. The message names the cause."""

    def __init__(self, text: str, /, **values: "str | int | Words") -> None:
        super().__init__(text)
        self.words = Words(text, values)

    def __str__(self) -> str:
        return str(self.words)
