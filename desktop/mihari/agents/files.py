"""The small text files that people edit: definitions, rules, settings and lists of servers."""

import contextlib
import difflib
import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as shapes

from mihari import places
from mihari.session import agent_processes
from mihari.words import MihariError, Words, say

LARGEST_FILE = 1_000_000

T = TypeVar("T")

_SCALARS: dict[type, tuple[type, ...]] = {
    shapes.StrType: (str,),
    shapes.IntType: (int,),
    shapes.FloatType: (int, float),
    shapes.BoolType: (bool,),
    shapes.NoneType: (type(None),),
}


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


def likely_fix(given: str, known: Collection[str]) -> Words:
    """The nearest of the known names, or else all of them."""
    folded = {name.lower(): name for name in known}
    near = difflib.get_close_matches(given.lower()[:100], folded, n=1, cutoff=0.7)
    if near:
        return say("Did you mean {name}?", name=folded[near[0]])
    return say("Choose from: {names}", names=", ".join(known))


def check_shape(value: object, shape: Any, key: str = "") -> None:
    """Raise for the first part of `value` that does not fit. A value is not quoted, unless it
    stands where a name from a list should, since it might be a secret."""
    info = shapes.type_info(shape)
    outermost = [f.encode_name for f in info.fields] if isinstance(info, shapes.StructType) else []
    _check(value, info, key, outermost)


def _check(value: object, shape: shapes.Type, key: str, outermost: list[str]) -> None:
    options = shape.types if isinstance(shape, shapes.UnionType) else (shape,)
    for option in options:
        match option, value:
            case shapes.StructType() as struct, dict(table):
                _check_keys(table, struct, key, outermost)
                parts = [
                    (table[field.encode_name], field.type, _within(key, field.encode_name))
                    for field in struct.fields
                    if field.encode_name in table
                ]
            case shapes.DictType(value_type=inner), dict(table):
                parts = [(each, inner, _within(key, name)) for name, each in table.items()]
            case shapes.CollectionType(item_type=inner), list(items):
                parts = [(each, inner, key) for each in items]
            case shapes.LiteralType(values=known), str(name) if name not in known:
                fix = likely_fix(name, [str(each) for each in known])
                raise MihariError(
                    "{key}: {name} is not known. {fix}", key=key, name=repr(name[:60]), fix=fix
                )
            case (shapes.LiteralType(), str()) | (shapes.AnyType(), _):
                parts = []
            case _ if type(value) in _SCALARS.get(type(option), ()):
                parts = []
            case _:
                continue
        for part in parts:
            _check(*part, outermost)
        return
    raise MihariError("{key} should be {kind}.", key=key or "$", kind=_kind(options[0]))


def _check_keys(
    table: dict[str, object], shape: shapes.StructType, key: str, outermost: list[str]
) -> None:
    known = [field.encode_name for field in shape.fields]
    for name in table:
        if name not in known and shape.forbid_unknown_fields:
            fix = likely_fix(name, known)
            if name in outermost:
                fix = say("Move it above the first [heading] in the file.")
            raise MihariError("{key} is not a known key. {fix}", key=_within(key, name), fix=fix)
    for field in shape.fields:
        if field.required and field.encode_name not in table:
            raise MihariError("{key} is missing.", key=_within(key, field.encode_name))


def _within(key: str, name: str) -> str:
    return f"{key}.{name[:60]}" if key else name[:60]


def _kind(shape: shapes.Type) -> Words:
    match shape:
        case shapes.StrType() | shapes.LiteralType():
            return say("text in quotes")
        case shapes.IntType():
            return say("a whole number")
        case shapes.FloatType():
            return say("a number")
        case shapes.BoolType():
            return say("true or false")
        case shapes.CollectionType():
            return say('a list, such as ["a", "b"]')
        case shapes.StructType(fields=fields):
            names = ", ".join(field.encode_name for field in fields)
            return say("a table with the keys {names}", names=names)
    return say("a table of names and values")
