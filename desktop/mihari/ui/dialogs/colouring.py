"""Writes a command, a diff or plain text into a document, with its hidden characters marked."""

import functools
import itertools
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument

from mihari.render.display import SHOWN_CHARACTER
from mihari.ui.widgets import theme


class _Look(NamedTuple):
    color: str
    background: str = ""
    bold: bool = False


_HIDDEN = _Look("warning", "warning_soft", bold=True)
_DIFF_LOOKS = {"+": _Look("ok", "ok_soft"), "-": _Look("danger", "danger_soft"), " ": _Look("text")}
_WORD_STARTS_COMMAND = ("&&", "||", ";", "|", "&", "$(", "`", "(")


def write(document: QTextDocument, text: str, syntax: str, color: str) -> None:
    """`color` is for text of no known `syntax`."""
    cursor, colors = QTextCursor(document), theme.colors()
    cursor.beginEditBlock()
    if syntax == "diff":
        _write_diff(cursor, text, colors)
    else:
        for run, look in command_runs(text) if syntax == "command" else [(text, _Look(color))]:
            cursor.insertText(run, _format(look, colors))
    hidden = QRegularExpression(SHOWN_CHARACTER.pattern)
    found = document.find(hidden, 0)
    while not found.isNull():
        found.setCharFormat(_format(_HIDDEN, colors))
        found = document.find(hidden, found)
    cursor.endEditBlock()


@functools.cache
def _format(look: _Look, colors: theme.Colors) -> QTextCharFormat:
    made = QTextCharFormat()
    made.setForeground(colors.named(look.color))
    if look.background:
        made.setBackground(colors.named(look.background))
    if look.bold:
        made.setFontWeight(QFont.Weight.Bold)
    return made


def _write_diff(cursor: QTextCursor, text: str, colors: theme.Colors) -> None:
    for number, line in enumerate(text.split("\n")):
        look = _DIFF_LOOKS.get(line[:1], _Look("muted"))
        block = QTextBlockFormat()
        if look.background:
            block.setBackground(colors.named(look.background))
        if number:
            cursor.insertBlock()
        cursor.setBlockFormat(block)
        cursor.insertText(line, _format(_Look(look.color), colors))


@functools.lru_cache(maxsize=32)
def command_runs(command: str) -> list[tuple[str, _Look]]:
    """Slow, so a dialog works it out beforehand, off the window's thread."""
    groups = itertools.groupby(_tokens(command), key=itemgetter(1))
    return [("".join(text for text, _ in alike), look) for look, alike in groups]


def _tokens(command: str) -> Iterator[tuple[str, _Look]]:
    """Each program stands out, and so does each sign that joins or redirects commands."""
    from pygments.lexers.shell import BashLexer
    from pygments.token import Keyword, Name, String

    starts = True
    tokens: Iterator[Any] = BashLexer().get_tokens_unprocessed(command)
    for _, kind, text in tokens:
        if kind in String and text != "`":
            yield text, _Look("ok")
        elif text in _WORD_STARTS_COMMAND or text.strip("0123456789").startswith((">", "<")):
            yield text, _Look("danger", bold=True)
        elif kind in Keyword or kind in Name.Variable:
            yield text, _Look("warning")
        else:
            yield text, _Look("accent" if starts else "text", bold=starts)
        starts = text in _WORD_STARTS_COMMAND or (text.isspace() and (starts or "\n" in text))
