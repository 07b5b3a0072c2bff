"""The program's questions to a person by `input` and its kin, with or without a terminal."""

import asyncio
import contextlib
import io
import os
import sys
from collections.abc import Callable
from typing import Any

from . import boot, environment
from . import protocol as p
from .kit import questions, scope
from .kit.wrapping import Method, wrap
from .wire import wire

is_terminal = sys.platform != "win32" and os.isatty(0) and boot.reads_from_person


def read_line(prompt: object = "") -> str:
    """Stands for `input`."""
    is_redirected = not (sys.stdin is sys.__stdin__ or isinstance(sys.stdin, _FromPerson))
    if is_redirected:
        return boot.native_input(prompt)
    if is_terminal and not _shows_keys():
        return read_password(str(prompt), lambda: boot.native_input(prompt))
    return ask(str(prompt))


def _shows_keys() -> bool:
    if sys.platform != "win32":
        import termios

        return bool(termios.tcgetattr(0)[3] & termios.ECHO)
    return True


def ask(prompt: str) -> str:
    """Ask a person for a line, wherever the program's input comes from."""
    _flush()
    return questions.ask_input(prompt, boot.native_input if is_terminal else None)


def read_password(prompt: str, from_terminal: Callable[[], str]) -> str:
    _flush()
    secret = from_terminal() if is_terminal else questions.ask_secret(prompt)
    wire.tell(p.SecretRead(secret))
    return secret


def echo(*values: object, end: str = "\n") -> None:
    """Stands for `print` where a framework prints its model's words."""
    if sys.stdout is sys.__stdout__ and environment.has_session_output():
        _flush()
        wire.ask(p.Echo(" ".join(map(str, values)) + end)).result()
    else:
        print(*values, end=end)


def _flush() -> None:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()


class _FromPerson(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        with contextlib.suppress(EOFError):
            return read_line() + "\n"
        return ""

    def __next__(self) -> str:  # type: ignore[override]
        if line := self.readline():
            return line
        raise StopIteration


def install() -> None:
    """Have a read of an empty standard input ask a person."""
    is_empty = not (is_terminal or boot.inherited.get(environment.PIPED))
    if boot.reads_from_person and is_empty and sys.stdin is sys.__stdin__:
        sys.stdin = _FromPerson(open(0, "rb", closefd=False), "utf-8")  # noqa: SIM115


def attach_to_toolkit(prompt_toolkit: Any) -> None:
    """With no terminal, its prompts ask as `input` does. With one, each line is only noted."""

    def is_password(session: Any, options: dict[str, Any]) -> bool:
        given = options.get("is_password") or session.is_password
        return bool(prompt_toolkit.filters.to_filter(given)())

    def asked(session: Any, message: object = None, **options: Any) -> str:
        shown = prompt_toolkit.formatted_text.to_plain_text(message or session.message)
        if is_password(session, options):
            return read_password(shown, str)
        return read_line(shown) or str(options.get("default", ""))

    def noted(line: object, session: object) -> object:
        inside = scope.current()
        if isinstance(line, str) and is_password(session, {}):
            wire.tell(p.SecretRead(line))
        elif isinstance(line, str) and inside and not inside.call:
            wire.tell(p.LineRead(inside.turn, line))
        return line

    def prompt(original: Method, session: object, *args: Any, **options: Any) -> object:
        if is_terminal:
            return noted(original(session, *args, **options), session)
        return asked(session, *args, **options)

    async def prompt_async(original: Method, session: object, *args: Any, **options: Any) -> object:
        if is_terminal:
            return noted(await original(session, *args, **options), session)
        return await asyncio.to_thread(asked, session, *args, **options)

    wrap(prompt_toolkit.PromptSession, "prompt", prompt)
    wrap(prompt_toolkit.PromptSession, "prompt_async", prompt_async)
