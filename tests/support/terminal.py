"""The real command line on a terminal of its own, as a shell would start it."""

import contextlib
import os
import sys
import threading

from tests.support.bench import eventually


class Terminal:
    def __init__(self, mihari, *args, **popen):
        import fcntl
        import termios

        self.screen = ""
        self._ours, self.theirs = os.openpty()
        termios.tcsetwinsize(self.theirs, (30, 91))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = mihari.start(
            *args,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **streams | popen,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._ours, 1 << 16):
                self.screen += data.decode(errors="replace")

    def sees(self, text, count=1):
        try:
            eventually(lambda: self.screen.count(text) >= count, timeout=40)
        except AssertionError:
            sys.stdout.write(self.screen)
            raise

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def status(self):
        return self.process.wait(60)
