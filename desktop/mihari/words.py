"""Sentences for people: stored in English, shown in the reader's language."""

import os
import re
from collections.abc import Sequence

import msgspec

from mihari import places

LANGUAGES = ("en", "ja")

_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_catalog: dict[str, str] = {}


class Words(msgspec.Struct, frozen=True, omit_defaults=True):
    """A sentence that can be stored now and translated when it is read."""

    text: str
    values: dict[str, "str | int | Words"] = {}

    def __str__(self) -> str:
        return self._spoken(_catalog)

    @property
    def english(self) -> str:
        """The sentence in English, for a model or a script, whoever is watching."""
        return self._spoken({})

    def _spoken(self, catalog: dict[str, str]) -> str:
        def value_of(found: re.Match[str]) -> str:
            value = self.values.get(found[1], found[0])
            return value._spoken(catalog) if isinstance(value, Words) else str(value)

        # Not str.format: a journal may be someone else's, and its templates must stay inert.
        return _PLACEHOLDER.sub(value_of, catalog.get(self.text, self.text))


def say(text: str, /, **values: "str | int | Words") -> Words:
    """A sentence to store or pass on. `text` is a literal, so that it can be translated."""
    return Words(text, values)


def tr(text: str, /, **values: "str | int | Words") -> str:
    """A sentence to show now. `text` is a literal, so that it can be translated."""
    return str(Words(text, values))


def sentences(*parts: "str | Words | None") -> str:
    """Join sentences. Japanese has no space after its full stop."""
    text = ""
    for part in filter(None, parts):
        text += f" {part}" if text and text[-1] not in "。？！" else str(part)
    return text


def choose_language(setting: str, of_desktop: Sequence[str] = ()) -> str:
    """The setting, else the locale's variables, else `of_desktop`, as on macOS and Windows."""
    if setting != "system":
        return setting
    if os.environ.get("LC_ALL") in ("C", "POSIX"):  # How a script asks any program for English.
        return "en"
    locales = next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), "")
    wanted = locales.split(":") if locales else of_desktop
    codes = (re.split("[-_.@]", each)[0] for each in wanted)
    return next((code for code in codes if code in LANGUAGES), "en")


def use_language(language: str) -> None:
    _catalog.clear()
    if language != "en":
        # The second has sentences that journals may hold, and that have since been reworded.
        for name in (f"{language}.json", f"{language}.stored.json"):
            source = places.resource("translations", name).read_bytes()
            _catalog.update(msgspec.json.decode(source, type=dict[str, str]))


class MihariError(Exception):
    """Something that the person can put right. The message names the cause."""

    def __init__(self, text: str, /, **values: "str | int | Words") -> None:
        super().__init__(text)
        self.words = Words(text, values)

    def __str__(self) -> str:
        return str(self.words)
