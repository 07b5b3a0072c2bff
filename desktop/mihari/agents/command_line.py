"""A command as the name of an agent: `cd FOLDER && COMMAND`, as one would type it."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from mihari.words import MihariError


def spec_of(words: Sequence[str], folder: Path) -> str:
    return f"cd {shlex.quote(str(folder))} && {shlex.join(words)}"


def split_spec(spec: str) -> tuple[list[str], Path] | None:
    """The command and its folder. None if it names something else."""
    match shlex.split(spec) if spec.startswith("cd ") and " && " in spec else None:
        case ["cd", folder, "&&", *words] if words:
            return words, Path(folder)
    return None


def split_words(text: str) -> list[str]:
    """Split typed text as a shell would, though nothing is expanded."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return list(words)
    except ValueError:
        raise MihariError("The arguments have a quotation mark that is not closed.") from None


def split_command(text: str) -> list[str]:
    """As `split_words`, but what only a shell would understand is refused."""
    words = split_words(text)
    if not words:
        raise MihariError("The command is empty.")
    name, equals, _ = words[0].partition("=")
    if {"&&", "||", "|", ">", ">>", "<", ";", "&"} & {*words} or (equals and name.isidentifier()):
        raise MihariError(
            "A command is one program with its arguments, and no shell reads it. For more, put "
            "it in a script. Variables can go in a .env file."
        )
    return words
