"""The life of the agent's process."""

import atexit
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from . import adapters, api, console, loading, open_files, process_groups
from .kit import falsy_answer, scope
from .kit.reporting import report_failure
from .wire import Stopped, wire

_TIME_TO_EXIT = 3.0
_TIME_FOR_EXIT_HANDLERS = 0.5
_cleaning = threading.Lock()


def main() -> None:
    wire.open()
    console.install()
    open_files.track()
    process_groups.report_new_ones()
    scope.follow_threads()
    for text in wire.start.noes:
        falsy_answer.remember_no(text)
    signal.signal(signal.SIGTERM, _on_sigterm)
    wire.on_stop.add(lambda: _later(wire.start.grace / 2, _clean_up))
    if wire.start.grace < _TIME_FOR_EXIT_HANDLERS:  # They could use it all, and leave a torn file.
        wire.on_stop.add(open_files.close_compressed)
    try:
        api.watch()
        adapters.watch()
        loading.run_target()
    except BaseException as error:
        if wire.stopped:
            _leave_stopped()
        if isinstance(error, SystemExit):
            raise
        report_failure(error)
        sys.exit(1)
    finally:
        if not scope.runs_own_loop():  # A thread that it left behind must not hold the session.
            _later(_TIME_TO_EXIT, lambda: _exit(0))


def _on_sigterm(*_: object) -> None:
    if wire.forked:
        os._exit(128 + signal.SIGTERM)
    wire.stop()
    raise Stopped


def _later(seconds: float, action: Callable[[], object]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def _clean_up() -> None:
    """Run the exit handlers now. Python would first wait for a tool that may never return."""
    with _cleaning:
        atexit._run_exitfuncs()
        open_files.finish()
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            sys.stdout.flush()


def _leave_stopped() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _exit(128 + signal.SIGTERM)


def _exit(status: int) -> NoReturn:
    _clean_up()
    os._exit(status)
