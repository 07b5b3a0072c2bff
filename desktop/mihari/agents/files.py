"""The small text files that people edit: definitions, rules, settings and lists of servers."""

import contextlib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mihari import places
from mihari.agents.mistakes import check_shape
from mihari.session import agent_processes
from mihari.words import MihariError, Words, say

LARGEST_FILE = 1_000_000

T = TypeVar("T")


@contextlib.contextmanager
def mistakes_in(place: Path | str) -> Iterator[None]:
    """Name the file, or the key, in any error from within."""
    try:
        yield
    except MihariError as error:
        raise MihariError("{file}: {cause}", file=str(place), cause=error.words) from None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise MihariError("{file} is larger than the limit of 1 MB.", file=str(path))
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MihariError("{file}: {cause}", file=str(path), cause=error.strerror or "") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise MihariError("{file} is not UTF-8. Save it again as UTF-8.", file=str(path))
    return text


def read_toml(path: Path, shape: type[T]) -> T:
    text = read_text(path)
    with mistakes_in(path):
        return convert(parse_toml(text), shape)


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _unreadable(error, text) from None


def parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _unreadable(error, text) from None


def convert(value: object, shape: type[T], key: str = "") -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        check_shape(value, shape, key)
        raise MihariError("{key}: {cause}", key=key or "$", cause=str(error)) from None


def check_path(key: str, path: str | None) -> None:
    r"""Catch "C:\temp\new", which parses without complaint into a tab and a newline."""
    if path and re.search(r"[\0-\x1f]", path):
        raise MihariError(
            "{key} holds a control character. {fix}", key=key, fix=_about_backslashes()
        )


def check_arguments(args: Iterable[str]) -> None:
    for arg in args:
        if re.match(r"[A-Za-z]:", arg):
            check_path("args", arg)


def _about_backslashes() -> Words:
    return say(
        "In double quotes, a backslash starts an escape. Write a Windows path with forward "
        'slashes, as in "C:/Users/me", or double each backslash.'
    )


def _unreadable(error: Exception, text: str) -> MihariError:
    # The line itself is not quoted: it might hold a secret.
    cause = str(error)
    number = re.search(r"line (\d+)", cause)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if "\\" in line and re.search(r"(?i)escape|hex|illegal char|control char|untermin", cause):
        fix = _about_backslashes()
    elif re.search("[“”‘’\u3000\xa0＝]", line):
        fix = say("Use plain quotes, signs and spaces there, not typographic or full-width ones.")
    elif cause.startswith("Invalid value"):
        fix = say('Text needs quotes, as in max_time = "30m".')
    elif isinstance(error, json.JSONDecodeError):
        fix = say("JSON allows no comments, no single quotes and no comma after the last item.")
    else:
        fix = say("Correct that line.")
    return MihariError("{cause}. {fix}", cause=cause, fix=fix)


def write_toml(path: Path, value: msgspec.Struct) -> None:
    import tomlkit

    agent_processes.refuse_caller()
    places.replace_file(path, tomlkit.dumps(msgspec.to_builtins(value)).encode(), durable=True)
