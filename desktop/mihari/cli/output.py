"""Sessions as JSON, and text that can't drive the terminal."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO

import click
import msgspec

from mihari.render import display
from mihari.render.coverage import coverage_json
from mihari.session.question import CodeQuestion, Question
from mihari.session.state import Call, Session
from mihari.session.store import Store
from mihari.session.summary import Summary, summarize
from mihari.words import MihariError

if sys.platform == "win32":
    import ctypes
    import msvcrt

    def _handle(stream: TextIO) -> ctypes.c_void_p:
        return ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))


_READER_GONE = {errno.EPIPE, errno.EINVAL if sys.platform == "win32" else errno.ESHUTDOWN}


def chosen_store() -> Store:
    return Store(click.get_current_context().obj)


def is_terminal(stream: TextIO) -> bool:
    if sys.platform == "win32" and stream.isatty():  # There, so is NUL.
        mode = ctypes.byref(ctypes.c_ulong())
        return bool(ctypes.windll.kernel32.GetConsoleMode(_handle(stream), mode))
    return stream.isatty()


def write(text: str, *, err: bool = False, nl: bool = True, **style: Any) -> None:
    """Print text. A reader that has gone away must not end a run."""
    shown = display.visible(text.replace("\r\n", "\n"))
    stream = sys.stderr if err else sys.stdout
    with contextlib.suppress(OSError) if err or stream.isatty() else _reporting_full_disk():
        if any(style.values()) and stream.isatty():
            shown = click.style(shown, **style)
        stream.write(shown + "\n" * nl)
        stream.flush()


def padded(text: str, width: int) -> str:
    """As `ljust`, by a terminal's cells: a Japanese character takes two."""
    if text.isascii():
        return text.ljust(width)
    from rich.cells import cell_len

    return text + " " * (width - cell_len(text))


def write_to_terminal(data: bytes) -> None:
    """Pass on what a program has drawn on a terminal of its own."""
    with contextlib.suppress(OSError):
        sys.stderr.buffer.write(data)
        sys.stderr.flush()


def write_exactly(data: bytes) -> None:
    with _reporting_full_disk():
        sys.stdout.buffer.write(data)
        sys.stdout.flush()


@contextlib.contextmanager
def _reporting_full_disk() -> Iterator[None]:
    """Turn a full disk under standard output into a message. A closed pipe is no error."""
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or it fails again at exit.
        if error.errno not in _READER_GONE:
            cause = error.strerror or str(error)
            raise MihariError("The output could not be written: {cause}", cause=cause) from None


def write_answer(text: str) -> None:
    if sys.stdout.isatty():
        write(text, nl=False)
    else:
        write_exactly(display.harmless(text).encode())


def is_one_stream() -> bool:
    """Whether standard output and standard error lead to the same screen or file."""
    streams = sys.stdout, sys.stderr
    out, err = (os.fstat(each.fileno()) for each in streams)
    if sys.platform == "win32" and not out.st_ino:  # Only files have a number there.
        is_same = ctypes.windll.kernelbase.CompareObjectHandles(*map(_handle, streams))
        return bool(is_same) or all(map(is_terminal, streams))
    return os.path.samestat(out, err)


def print_json(value: Any) -> None:
    text = msgspec.json.encode(value).decode() + "\n"
    write_exactly(display.harmless_json(text).encode())


def summary_json(summary: Summary) -> dict[str, Any]:
    problem = summary.problem
    return {
        "id": summary.id,
        "agent": summary.agent,
        "title": summary.title or None,
        "prompt": summary.prompt,
        "status": summary.status,
        "reason": summary.reason,
        "answer": summary.answer,
        "iterations": summary.iterations,
        "tokens": summary.tokens,
        "cost": summary.cost,
        "estimated": summary.estimated,
        "questions": [_question_json(question) for question in summary.questions],
        "why": summary.why.english if summary.why else None,
        "error": " ".join(part.english for part in (problem.cause, problem.advice) if part)
        if problem
        else None,
        "unsupervised": summary.unsupervised,
        "damaged": summary.damaged,
        "created": summary.created,
    }


def session_json(session: Session) -> dict[str, Any]:
    calls = [_call_json(row) for row in session.rows or [] if isinstance(row, Call)]
    return summary_json(summarize(session)) | {"coverage": coverage_json(session), "calls": calls}


def _question_json(question: Question) -> dict[str, Any]:
    return {
        "id": question.id,
        "kind": question.kind,
        "tool": question.tool,
        "args": question.args,
        "edit": question.edit if question.is_edited else None,
        "text": question.text.english,
        "agent": question.agent or None,
        "name": question.name if isinstance(question, CodeQuestion) else None,
        "choices": question.choices if isinstance(question, CodeQuestion) else (),
    }


def _call_json(call: Call) -> dict[str, Any]:
    return {
        "tool": call.tool,
        "args": call.args,
        "outcome": call.outcome,
        "result": call.result if call.end or call.result else None,
        "repeat": call.repeat,
        "ran_after_no": call.ran_after_no,
        "reads_as_failure": call.reads_as_failure,
        "agent": call.agent or None,
        "by": call.by.english if call.by else None,
        "by_provider": call.by_provider,
        "original_args": call.original_args,
        "iteration": call.iteration,
        "seconds": round(call.seconds, 3),
    }
