"""Writing an export: private to the user, and never over a file that Mihari didn't write."""

import contextlib
import hashlib
import itertools
import os
from pathlib import Path

from mihari import places
from mihari.words import MihariError


def check(path: Path, *, force: bool = False) -> None:
    """Raises unless the name is free, or holds an earlier export just as Mihari wrote it."""
    if not os.access(path.parent, os.W_OK) or (path.exists() and not path.is_file()):
        raise MihariError("{file} can't be written. Check its folder.", file=str(path))
    if not (force or _is_free(path)):
        raise MihariError(
            "{file} is there already, and is not an export as Mihari wrote it. Move it, or choose "
            "another name.",
            file=str(path),
        )


def free_name(path: Path) -> Path:
    """`path` if it may be written, else `name-2.csv` or the like."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(filter(_is_free, itertools.chain([path], numbered)))


def write(path: Path, content: bytes, *, force: bool = False) -> None:
    """Write an export. With `force`, the person has agreed to replace whatever is there."""
    check(path, force=force)
    before, after = _mark_on_disk(path), _mark(path, content)
    with contextlib.suppress(OSError):  # Without its mark, it only counts as the user's own.
        places.replace_file(after, b"")
    try:
        places.replace_file(Path(os.path.realpath(path)), content, durable=True)
    except OSError as error:
        raise MihariError("{file}: {cause}", file=str(path), cause=error.strerror or "") from None
    if before and before != after:
        with contextlib.suppress(OSError):
            before.unlink()


def _is_free(path: Path) -> bool:
    mark = _mark_on_disk(path)
    return mark.exists() if mark else not os.path.lexists(path)


def _mark_on_disk(path: Path) -> Path | None:
    with contextlib.suppress(OSError):
        return _mark(path, path.read_bytes()) if path.is_file() else None
    return None


def _mark(path: Path, content: bytes) -> Path:
    """The file whose presence says that Mihari wrote this content under this name."""
    digest = hashlib.sha256(os.fsencode(path.name) + b"\0" + content)
    return places.home() / "exports" / digest.hexdigest()
