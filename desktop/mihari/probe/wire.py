"""The private pipe to the supervisor: reports that need no reply, and asks that wait for one."""

import asyncio
import concurrent.futures
import contextlib
import itertools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from typing import Any, TypeVar

from . import open_files
from . import protocol as p

T = TypeVar("T")


class Stopped(BaseException):
    """The supervisor has ended the run, or is gone. No `except Exception` swallows it."""


class Wire:
    start: p.Start
    """What the supervisor said first. It is only read."""

    def __init__(self) -> None:
        self.stopped = False
        self.forked = False
        self.cut: set[str] = set()
        """Model calls whose stream must end."""
        self.on_stop: set[Callable[[], object]] = set()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[Any]] = {}
        self._writing = threading.RLock()

    def open(self) -> None:
        """Take the standard streams for the wire, out of reach of whatever the agent prints."""
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._write(b"\n" + p.GREETING)
        _, start = p.decode(self._incoming.readline() or os._exit(1))
        assert isinstance(start, p.Start)
        self.start = start
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "forked", True))
        threading.Thread(target=self._listen, name="mihari-wire", daemon=True).start()

    def new_id(self) -> str:
        return f"{self.start.run}.{next(self._numbers)}"

    def tell(self, report: p.Message) -> None:
        if not self.forked:
            self._write(p.encode(0, report))

    def ask(self, ask: p.Ask[T]) -> "Future[T]":
        if self.forked:
            raise RuntimeError("Mihari can't supervise an agent in a forked process. Use a thread.")
        open_files.flush()  # The next tool may hold the GIL until the process is killed.
        number = next(self._numbers)
        reply = self._waiting[number] = Future()
        if self.stopped:
            raise Stopped
        self._write(p.encode(number, ask))
        return reply

    def raise_if_stopped(self) -> None:
        """Call this after a wait, so that nothing runs on a yes that came just before Stop."""
        if self.stopped:
            raise Stopped

    def stop(self) -> None:
        if self.stopped:
            return
        self.stopped = True
        open_files.flush_all()
        for callback in list(self.on_stop):
            with contextlib.suppress(Exception):
                callback()
        for reply in list(self._waiting.values()):
            with contextlib.suppress(InvalidStateError):
                reply.set_exception(Stopped())

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        with self._writing, contextlib.suppress(OSError):  # The listener notices the end.
            while rest:
                rest = rest[os.write(self._outgoing, rest) :]

    def _listen(self) -> None:
        try:
            for line in self._incoming:
                number, message = p.decode(line)
                if isinstance(message, p.CutReply):
                    self.cut.add(message.model_call)
                else:
                    with contextlib.suppress(InvalidStateError):  # Its task was cancelled.
                        self._waiting.pop(number).set_result(message)
        finally:
            self.stop()


async def awaited(reply: "Future[T]") -> T:
    """Await a reply. It blocks for up to 2 ms first, as most come sooner than a loop wakes."""
    with contextlib.suppress(concurrent.futures.TimeoutError):
        return reply.result(timeout=0.002)
    return await asyncio.wrap_future(reply)


wire = Wire()
