"""A write or an edit, as a difference from the file on disk."""

import difflib
import io
import os
import stat

from mihari.render.parts import Part, all_visible, single_line
from mihari.words import MihariError, tr

LARGEST_FILE = 2_000_000

_CONTEXT = 3
_MOST_STEPS = 3_000_000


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
    """A file's text. None if there is no such file."""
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


def replacement(before: str, after: str) -> str:
    """A diff that removes all of one text, and adds all of the other."""
    return _shown([_marked("-", before), _marked("+", after)])


def difference(before: str, after: str) -> str:
    if not before:
        return replacement(before, after)
    old, new = _lines(before), _lines(after)
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    start, spare = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - spare], new[start : len(new) - spare]
    unended = "\\ " + tr("No line break at the end") + "\n"
    pieces = []
    for group in _Matcher(old, new).get_grouped_opcodes(_CONTEXT):
        pieces.append(tr("@@ line {number} @@", number=start + group[0][1] + 1) + "\n")
        for change, old_from, old_to, new_from, new_to in group:
            sign = " " if change == "equal" else "-"
            pieces.append(_marked(sign, "".join(old[old_from:old_to]), unended))
            if change != "equal":
                pieces.append(_marked("+", "".join(new[new_from:new_to]), unended))
    return _shown(pieces)


class _Matcher(difflib.SequenceMatcher[str]):
    """Compares lines. That can take cubic time, so past a limit the rest counts as replaced."""

    b2j: dict[str, list[int]]

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._steps = old, 0

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        if self._steps <= _MOST_STEPS:
            self._steps += sum(1 + len(self.b2j.get(line, ())) for line in self._old[alo:ahi])
        if self._steps > _MOST_STEPS:
            return difflib.Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def _lines(text: str) -> list[str]:
    """Split at newlines alone: `splitlines` would swallow other separators unseen."""
    return io.StringIO(text, newline="\n").readlines()


def _alike(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def _marked(sign: str, lines: str, unended: str = "") -> str:
    """Lines with a diff's sign. `unended` follows a last line that has no line break."""
    if not lines:
        return ""
    marked = sign + lines.removesuffix("\n").replace("\n", "\n" + sign) + "\n"
    return marked if lines.endswith("\n") else marked + unended


def _shown(pieces: list[str]) -> str:
    return all_visible("".join(pieces).removesuffix("\n"))
