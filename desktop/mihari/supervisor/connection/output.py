"""What the program prints: passed on as it is, and recorded with its keys masked."""

import codecs
import os
import select
import sys
import threading
import time
from collections.abc import Callable
from typing import Literal

from mihari.agents.error_masking import Secrets
from mihari.render.terminal_text import TerminalText
from mihari.session import records as r
from mihari.supervisor.connection import Event, Printed, Record
from mihari.words import say

MOST_OUTPUT = 20_000_000
"""Characters of printed output that are recorded for each run."""

_CHUNK_SIZE = 1 << 16
_REDRAW_SECONDS = 0.5
"""A terminal's lines are recorded once it has been quiet this long, since they may be redrawn."""

Kind = Literal["stdout", "stderr", "terminal"]


class _Stream:
    def __init__(self, kind: Kind, descriptor: int) -> None:
        self.kind, self.descriptor = kind, descriptor
        self.decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self.screen = TerminalText() if kind == "terminal" else None
        self.held = ""
        """It may be the beginning of a key, whose rest has yet to be read."""
        self.is_open = True


class Output:
    def __init__(
        self, descriptors: dict[Kind, int], secrets: Secrets, post: Callable[[Event], None]
    ) -> None:
        self._streams = [_Stream(*each) for each in descriptors.items()]
        self._secrets, self._post = secrets, post
        self._room = MOST_OUTPUT
        self._reading = threading.Lock()
        self._readers = [
            threading.Thread(target=self._follow, args=[stream], daemon=True)
            for stream in self._streams
        ]
        for reader in self._readers:
            reader.start()

    def catch_up(self, *, certainly: bool = False) -> None:
        """Take what has been printed so far, so that it comes before the probe's next message."""
        if sys.platform == "win32":  # A pipe can't be polled there.
            time.sleep(0.03 * certainly)
            return
        with self._reading:
            for stream in self._streams:
                self._read_if_ready(stream)
                self._record_screen(stream, whole=certainly)

    def finish(self) -> None:
        """Once the program is gone: returns when all of its output has been passed on."""
        for reader in self._readers:
            reader.join(5)

    def _follow(self, stream: _Stream) -> None:
        while stream.is_open:
            if sys.platform == "win32":
                self._read(stream)
                continue
            is_ready = select.select([stream.descriptor], [], [], _REDRAW_SECONDS)[0]
            with self._reading:
                self._read_if_ready(stream)
                if not is_ready or (stream.screen and stream.screen.size > _CHUNK_SIZE):
                    self._record_screen(stream, whole=bool(is_ready))
        with self._reading:
            self._record_screen(stream, whole=True)
            self._record(stream, stream.decode(b"", True), is_last=True)
            if stream.kind != "terminal":
                os.close(stream.descriptor)

    def _read_if_ready(self, stream: _Stream) -> None:
        if stream.is_open and select.select([stream.descriptor], [], [], 0)[0]:
            self._read(stream)

    def _read(self, stream: _Stream) -> None:
        try:
            data = os.read(stream.descriptor, _CHUNK_SIZE)
        except BlockingIOError:
            return
        except OSError:  # How a terminal ends.
            data = b""
        stream.is_open, text = bool(data), stream.decode(data)
        if data and stream.kind != "stderr":
            self._post(Printed(stream.kind, data, text))
        if stream.screen:
            stream.screen.feed(text)
        else:
            self._record(stream, text)

    def _record_screen(self, stream: _Stream, *, whole: bool) -> None:
        if stream.screen:
            self._record(stream, stream.screen.take(whole=whole))

    def _record(self, stream: _Stream, text: str, *, is_last: bool = False) -> None:
        if is_last:
            text = self._secrets.hidden_in(stream.held + text)
        elif text:
            text, stream.held = self._secrets.split(stream.held + text)
        if text and stream.kind == "stderr":  # Errors quote keys, so it is passed on masked.
            self._post(Printed("stderr", text.encode(), text))
        if not text or self._room <= 0:
            return
        self._room -= len(text) + 50  # A record costs more than its text.
        self._post(Record(r.Output(text, stderr=stream.kind == "stderr")))
        if self._room <= 0:
            why = say("The agent has printed 20 MB. The rest of its output is not recorded.")
            self._post(Record(r.Notice(why, warning=True)))
