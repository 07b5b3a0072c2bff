"""The small text files that people edit: definitions, rules and settings."""

from pathlib import Path
from typing import TypeVar

import msgspec

from mihari import places
from mihari.words import MihariError

LARGEST_FILE = 1_000_000

T = TypeVar("T")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise MihariError("{file} is larger than the limit of 1 MB.", file=str(path))
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MihariError("{file}: {cause}", file=str(path), cause=error.strerror or "") from None
    except UnicodeDecodeError:
        raise MihariError("{file} is not UTF-8. Save it again as UTF-8.", file=str(path)) from None


def read_toml(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.toml.decode(read_text(path), type=shape)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise MihariError("{file}: {cause}", file=str(path), cause=str(error)) from None


def write_toml(path: Path, value: msgspec.Struct) -> None:
    import tomlkit

    places.replace_file(path, tomlkit.dumps(msgspec.to_builtins(value)).encode())
