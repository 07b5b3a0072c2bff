"""A terminal of the program's own, which has the person's keyboard except while Mihari asks."""

import contextlib
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from mihari.cli.output import write_to_terminal
from mihari.cli.terminal_modes import TerminalModes
from mihari.supervisor.connection import Terminal

if sys.platform == "win32":
    ProgramTerminal = Any  # Only as a type: there is none on Windows.
assert sys.platform != "win32"

import termios  # noqa: E402
import tty  # noqa: E402

_PAUSE_IN_TYPING = 1.0
_OUTPUT_FLAGS, _LOCAL_FLAGS, _SPECIAL_KEYS = 1, 3, 6
"""Places in what `tcgetattr` gives."""


class ProgramTerminal:
    def __init__(self, *, has_stdout: bool, takes_interrupt: Callable[[], bool]) -> None:
        """`takes_interrupt` is asked at Ctrl-C. If it says yes, the program gets the signal."""
        self._takes_interrupt = takes_interrupt
        self.modes = TerminalModes()
        ours, theirs = os.openpty()
        self.ends = Terminal(ours, theirs, has_stdout)
        self._usual_mode = termios.tcgetattr(0)
        termios.tcsetattr(theirs, termios.TCSANOW, self._usual_mode)
        os.set_blocking(ours, False)
        self.has_keyboard = False
        self._unsent = b""
        self._typing_until = 0.0
        signal.signal(signal.SIGWINCH, lambda *_: self._copy_size())
        self._copy_size()
        for stream in (sys.stdout, sys.stderr):
            if stream.isatty():  # A raw terminal adds no carriage returns.
                stream.reconfigure(newline="\r\n")  # type: ignore[union-attr]

    @property
    def is_being_typed_to(self) -> bool:
        return time.monotonic() < self._typing_until

    def show(self, output: bytes) -> None:
        self.modes.follow(output)
        write_to_terminal(output)

    def give_keyboard(self) -> None:
        """Call this often: after Ctrl-Z, the shell has put its own mode back."""
        with contextlib.suppress(OSError, termios.error):
            is_raw = not termios.tcgetattr(0)[_LOCAL_FLAGS] & termios.ICANON
            if _is_in_foreground() and not (is_raw and self.has_keyboard):
                self._make_raw()
                write_to_terminal(self.modes.restoring())
                if self.modes.is_full_screen:
                    self._have_redrawn()
        self.has_keyboard = True

    def take_keyboard(self) -> None:
        """Leave the terminal as the program found it."""
        had_keyboard, self.has_keyboard = self.has_keyboard, False
        with contextlib.suppress(OSError, termios.error):
            if had_keyboard and _is_in_foreground():
                write_to_terminal(self.modes.undoing())
                termios.tcsetattr(0, termios.TCSANOW, self._usual_mode)

    def _make_raw(self) -> None:
        tty.setraw(0, termios.TCSANOW)
        if not self.ends.has_stdout:  # Whatever reads that may print to this terminal too.
            mode = termios.tcgetattr(0)
            mode[_OUTPUT_FLAGS] = self._usual_mode[_OUTPUT_FLAGS]
            termios.tcsetattr(0, termios.TCSANOW, mode)

    def _have_redrawn(self) -> None:
        """A program draws its whole screen again only when the size has really changed."""
        rows, columns = termios.tcgetwinsize(0)
        termios.tcsetwinsize(self.ends.ours, (rows, max(columns - 1, 1)))
        restore = threading.Timer(0.1, self._copy_size)
        restore.daemon = True
        restore.start()

    def wait_for_keys(self) -> None:
        """Meanwhile, pass on the keys for which the program had no room."""
        while True:
            has_keys, has_room, _ = select.select([0], [self.ends.ours] * bool(self._unsent), [])
            if has_room:
                self._send(b"")
            if has_keys:
                return

    def type(self, keys: bytes) -> None:
        """Pass keys on. Where they would signal the program, Ctrl-C and Ctrl-Z are Mihari's."""
        self._typing_until = time.monotonic() + _PAUSE_IN_TYPING * (keys[-1:] not in b"\r\n")
        with contextlib.suppress(termios.error):
            mode = termios.tcgetattr(self.ends.ours)
            if mode[_LOCAL_FLAGS] & termios.ISIG and mode[_SPECIAL_KEYS][termios.VINTR] in keys:
                if self._takes_interrupt():
                    self._send(keys)
                else:
                    os.kill(os.getpid(), signal.SIGINT)
                return
            if mode[_LOCAL_FLAGS] & termios.ISIG and mode[_SPECIAL_KEYS][termios.VSUSP] == keys:
                self.take_keyboard()
                os.kill(0, signal.SIGTSTP)
                return
        self._send(keys)

    def _send(self, keys: bytes) -> None:
        self._unsent += keys
        try:
            self._unsent = self._unsent[os.write(self.ends.ours, self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:  # The program has ended.
            self._unsent = b""

    def _copy_size(self) -> None:
        with contextlib.suppress(termios.error):
            termios.tcsetwinsize(self.ends.ours, termios.tcgetwinsize(0))


def _is_in_foreground() -> bool:
    return os.tcgetpgrp(0) == os.getpgrp()
