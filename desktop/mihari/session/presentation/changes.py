"""A write or an edit, as a difference from the file on disk."""

import os
import stat

from mihari.session.presentation.difference import difference, replacement
from mihari.session.presentation.parts import Part, single_line
from mihari.words import MihariError, tr

LARGEST_FILE = 2_000_000


def written(path: str, content: str) -> Part:
    title = tr("Changes to {path}", path=single_line(path))
    try:
        before = _on_disk(path)
    except MihariError as error:
        note = tr("{cause} This is all of the new content.", cause=error.words)
        return Part("diff", title, replacement("", content), note)
    if before is None:
        title = tr("New file {path}", path=single_line(path))
        return Part("diff", title, replacement("", content), "" if content else tr("It is empty."))
    return _against(title, before, content)


def edited(path: str, old: str, new: str) -> Part:
    title = tr("Changes to {path}", path=single_line(path))
    try:
        before = _on_disk(path)
    except MihariError as error:
        note = tr("{cause} This is the edit alone.", cause=error.words)
        return Part("diff", title, replacement(old, new), note)
    if before and old not in before:  # A tool that reads the file as text sees no "\r".
        before = before.replace("\r\n", "\n")
    found = before.count(old) if before and old else 0
    if before and found == 1:
        return _against(title, before, before.replace(old, new))
    note = tr("The text to replace is not in the file. This is the edit alone.")
    if found:
        note = tr("The text to replace is in the file {count} times.", count=found)
    return Part("diff", title, replacement(old, new), note)


def _against(title: str, before: str, after: str) -> Part:
    note = tr("The content stays as it is.") if before == after else ""
    return Part("diff", title, difference(before, after), note)


def _on_disk(path: str) -> str | None:
    """None if there is no such file."""
    try:
        # Merely opening a device or a pipe can have an effect, or wait for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise MihariError("What is there now is not an ordinary file.")
        with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:
            content = file.read(LARGEST_FILE + 1) or b""
        if len(content) > LARGEST_FILE:
            raise MihariError("The file there now is too large to compare (over 2 MB).")
        return content.decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise MihariError("The file there now is not UTF-8 text.") from None
    except (OSError, ValueError):
        raise MihariError("The file there now can't be read.") from None
