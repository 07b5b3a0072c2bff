"""A process that holds an agent: attaching to it, and how it stops, fails and exits."""

import atexit
import contextlib
import functools
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import TracebackType
from typing import NoReturn

from . import adapters, boot, console, open_files
from .kit import calls, falsy_answer, scope
from .kit.reporting import report_failure
from .wire import Stopped, wire

_TIME_TO_EXIT = 3.0
_TIME_FOR_EXIT_HANDLERS = 0.5

_cleaning = threading.Lock()
_attaching = threading.RLock()
_is_attached = False


def attach() -> None:
    global _is_attached
    with _attaching:
        if _is_attached:
            return
        _is_attached = True
        console.install()
        open_files.track()
        scope.follow_threads()
        adapters.watch()
        wire.on_stop.add(_clean_up_in_time)
        sys.excepthook = functools.partial(_on_uncaught, sys.excepthook)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=_after_fork)
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            with contextlib.suppress(ValueError):  # Only the main thread may.
                signal.signal(signal.SIGTERM, _on_sigterm)


def begin_as_main() -> None:
    """Join before the user's code runs, so that even a syntax error is reported."""
    try:
        start = wire.start
    except Stopped:
        os._exit(1)
    sys.argv[1:] = start.args  # By the wire, as a prompt may be too long for a command line.
    for text in start.noes:
        falsy_answer.remember_no(text)


def run_by_name() -> None:
    """Run the agent or the function that the session names."""
    from .loading import run_target

    try:
        run_target()
    except SystemExit:
        raise
    except BaseException as error:
        _report(error)
        sys.exit(1)
    finally:
        if not scope.runs_own_loop():  # A thread that it left behind must not hold the session.
            _later(_TIME_TO_EXIT, lambda: _exit(0))


def _after_fork() -> None:
    boot.is_main = False
    wire.after_fork()
    open_files.forget_all()
    calls.passed_on.clear()


def _on_uncaught(
    original: Callable[..., object],
    kind: type[BaseException],
    error: BaseException,
    traceback: TracebackType | None,
) -> None:
    if wire.has_joined:
        _report(error)
    original(kind, error, traceback)


def _report(error: BaseException) -> None:
    """Report what ends this process, unless Stop has caused it."""
    if wire.stopped:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _exit(128 + signal.SIGTERM)
    report_failure(error)


def _on_sigterm(*_: object) -> None:
    if not wire.is_ending():  # It is not Mihari's: a pool ends its workers so.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    wire.stop()
    raise Stopped


def _later(seconds: float, action: Callable[[], object]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def _clean_up_in_time() -> None:
    if wire.start.grace < _TIME_FOR_EXIT_HANDLERS:  # They could use it all, and leave a torn file.
        open_files.close_compressed()
    _later(wire.start.grace / 2, _clean_up)


def _clean_up() -> None:
    """Run the exit handlers now. Python would first wait for a tool that may never return."""
    with _cleaning:
        atexit._run_exitfuncs()
        open_files.finish()
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            sys.stdout.flush()


def _exit(status: int) -> NoReturn:
    _clean_up()
    os._exit(status)
