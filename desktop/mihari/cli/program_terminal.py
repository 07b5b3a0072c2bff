"""A terminal of the program's own, which has the person's keyboard except while Mihari asks."""

import contextlib
import os
import select
import signal
import sys
import time

from mihari.supervisor.connection import Terminal

assert sys.platform != "win32"

import termios  # noqa: E402
import tty  # noqa: E402

_PAUSE_IN_TYPING = 1.0
_LOCAL_FLAGS, _SPECIAL_KEYS = 3, 6
"""Places in what `tcgetattr` gives."""


class ProgramTerminal:
    def __init__(self, *, has_stdout: bool) -> None:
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

    def give_keyboard(self) -> None:
        """Call this often: after Ctrl-Z, the shell has put its own mode back."""
        with contextlib.suppress(OSError, termios.error):
            is_raw = not termios.tcgetattr(0)[_LOCAL_FLAGS] & termios.ICANON
            if _is_in_foreground() and not is_raw:
                tty.setraw(0, termios.TCSANOW)
                # A program that draws its whole screen must do so again.
                if (group := os.tcgetpgrp(self.ends.ours)) > 1:
                    os.killpg(group, signal.SIGWINCH)
        self.has_keyboard = True

    def take_keyboard(self) -> None:
        self.has_keyboard = False
        with contextlib.suppress(OSError, termios.error):
            if _is_in_foreground():
                termios.tcsetattr(0, termios.TCSANOW, self._usual_mode)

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
