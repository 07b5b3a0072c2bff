"""What is wrong in a file that a person edited: the key, and the likely fix."""

import difflib
from collections.abc import Collection
from typing import Any

from msgspec import inspect as shapes

from mihari.words import MihariError, Words, say

_SCALARS: dict[type, tuple[type, ...]] = {
    shapes.StrType: (str,),
    shapes.IntType: (int,),
    shapes.FloatType: (int, float),
    shapes.BoolType: (bool,),
    shapes.NoneType: (type(None),),
}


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
