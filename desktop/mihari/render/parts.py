"""The pieces in which a call is shown."""

from dataclasses import dataclass
from typing import Literal

from mihari.render.display import visible

_PIECE = 50_000


@dataclass(frozen=True)
class Part:
    """One piece of what is shown. Hidden characters in it are already spelled out."""

    kind: Literal["command", "diff", "paths", "request", "value", "prose"]
    title: str
    text: str
    note: str = ""


def all_visible(text: str) -> str:
    """`visible`, in pieces: one search through megabytes would hold up every other thread."""
    return "".join([visible(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE)])


def single_line(text: str) -> str:
    """All of a name or a path, so that a line break in it can't pass for a second one."""
    return all_visible(text).replace("\n", "<U+000A>").replace("\t", "<U+0009>")
