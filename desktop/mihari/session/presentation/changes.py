"""A write or an edit, as a difference from the file on disk."""

import difflib
import os
import stat

from mihari.session.display import visible
from mihari.session.presentation.parts import Part, single_line
from mihari.words import MihariError, tr

LARGEST_FILE = 2_000_000
_MOST_PAIRS = 1_000_000
"""Comparing lines takes quadratic time. Past this, the changed span is shown as replaced whole."""
_CONTEXT = 3


def written(path: str, content: str) -> Part:
    title = tr("Changes to {path}", path=single_line(path))
    try:
        before = _on_disk(path)
    except MihariError as error:
        note = tr("{cause} This is all of the new content.", cause=error.words)
        return Part("diff", title, _difference("", content), note)
    if before is None:
        title = tr("New file {path}", path=single_line(path))
        return Part("diff", title, _difference("", content), "" if content else tr("It is empty."))
    return _against(title, before, content)


def edited(path: str, old: str, new: str) -> Part:
    title = tr("Changes to {path}", path=single_line(path))
    try:
        before = _on_disk(path)
    except MihariError as error:
        note = tr("{cause} This is the edit alone.", cause=error.words)
        return Part("diff", title, _difference(old, new, whole=True), note)
    found = before.count(old) if before and old else 0
    if before and found == 1:
        return _against(title, before, before.replace(old, new))
    note = tr("The text to replace is not in the file. This is the edit alone.")
    if found:
        note = tr("The text to replace is in the file {count} times.", count=found)
    return Part("diff", title, _difference(old, new, whole=True), note)


def _against(title: str, before: str, after: str) -> Part:
    note = tr("The content stays as it is.") if before == after else ""
    return Part("diff", title, _difference(before, after), note)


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


def _difference(before: str, after: str, *, whole: bool = False) -> str:
    old, new = _lines(before), _lines(after)
    if whole:
        return _shown([*("-" + line for line in old), *("+" + line for line in new)], whole)
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    start, spare = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - spare], new[start : len(new) - spare]
    groups = [[("replace", 0, len(old), 0, len(new))]]
    if len(old) * len(new) <= _MOST_PAIRS:
        matcher = difflib.SequenceMatcher(None, old, new)
        groups = [list(group) for group in matcher.get_grouped_opcodes(_CONTEXT)]
    lines = []
    for group in groups:
        if before:
            lines.append(tr("@@ line {number} @@", number=start + group[0][1] + 1) + "\n")
        for change, old_from, old_to, new_from, new_to in group:
            lines += [(" " if change == "equal" else "-") + line for line in old[old_from:old_to]]
            if change != "equal":
                lines += ["+" + line for line in new[new_from:new_to]]
    return _shown(lines, not before)


def _shown(lines: list[str], ends_freely: bool) -> str:
    unended = "\n" if ends_freely else "\n\\ " + tr("No line break at the end") + "\n"
    text = "".join(line if line.endswith("\n") else line + unended for line in lines)
    return visible(text.removesuffix("\n"))


def _lines(text: str) -> list[str]:
    """Split at newlines alone: `splitlines` would swallow other separators unseen."""
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


def _alike(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))
