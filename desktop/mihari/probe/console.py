"""The agent's standard streams: what it prints goes to the session, and `input` asks a person."""

import base64
import builtins
import codecs
import contextlib
import getpass
import io
import os
import sys
from typing import Any, NoReturn

from . import protocol as p
from .kit import questions
from .wire import wire

_CONTEXT_KEPT = 1500


class _ToSession(io.RawIOBase):
    """A standard stream that goes by the wire, so that it keeps its place among the calls."""

    name = "<stdout>"

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
        self.recent = ""

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        if wire.forked:
            return os.write(1, data)
        piece = bytes(data[: 1 << 16])
        if text := self._decode(piece):
            self.recent = (self.recent + text)[-_CONTEXT_KEPT:]
            data = text.encode(errors="surrogateescape")
            readable = data.decode(errors="replace")
            exact = None if readable == text else base64.b64encode(data).decode()
            wire.tell(p.Output(readable, base64=exact))
        return len(piece)


_printed = _ToSession()


def _input(prompt: object = "", /) -> str:
    sys.stdout.flush()
    said, _printed.recent = _printed.recent, ""
    if not str(prompt).strip():  # The prompt was printed first.
        said, _, prompt = said.rstrip().rpartition("\n")
    return questions.ask_input(str(prompt), said)


class _FromPerson(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        with contextlib.suppress(EOFError):
            return _input() + "\n"
        return ""

    def __next__(self) -> str:  # type: ignore[override]
        if line := self.readline():
            return line
        raise StopIteration


def _no_secrets(prompt: str = "", stream: object = None, **_: object) -> NoReturn:
    raise RuntimeError(
        "Mihari records every answer, so it never asks for a secret. "
        "Put it in the environment, or in a .env file beside the agent."
    )


def install() -> None:
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(_printed), "utf-8", "replace", newline="\n", line_buffering=True
    )
    sys.stderr = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    if piped := os.environ.pop("MIHARI_STDIN", None):
        os.dup2(int(piped), 0)
        os.close(int(piped))
    reader = io.TextIOWrapper if piped else _FromPerson
    sys.stdin = reader(open(0, "rb", closefd=False), "utf-8")  # noqa: SIM115
    builtins.input = _input
    getpass.getpass = _no_secrets
