"""The private pipe to the supervisor: reports that need no reply, and asks that wait for one."""

import asyncio
import concurrent.futures
import contextlib
import itertools
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from typing import Any, TypeVar

from . import open_files

Message = dict[str, Any]
T = TypeVar("T")

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=repr, skipkeys=True).encode


class Stopped(BaseException):
    """The supervisor has ended the run, or is gone. No `except Exception` swallows it."""


def to_json(value: Any) -> str:
    try:
        return _encode(value)
    except ValueError:  # NaN and Infinity are not JSON, so they go as text.
        loose = json.dumps(value, default=repr, skipkeys=True)
        return to_json(json.loads(loose, parse_constant=str))


class Wire:
    def __init__(self) -> None:
        self.start: Message = {}
        """What the supervisor said first: what to run, and what to restore."""
        self.stopped = False
        self.forked = False
        self.cut: set[str] = set()
        """Model calls whose stream must end."""
        self.on_stop: set[Callable[[], object]] = set()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[Message]] = {}
        self._writing = threading.RLock()

    def open(self) -> None:
        """Take the standard streams for the wire, out of reach of whatever the agent prints."""
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._write(b"\nmihari-probe 1\n")
        self.start = json.loads(self._incoming.readline() or os._exit(1))
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "forked", True))
        threading.Thread(target=self._listen, name="mihari-wire", daemon=True).start()

    def new_id(self) -> str:
        return f"{self.start['run']}.{next(self._numbers)}"

    def tell(self, type: str, /, **fields: Any) -> None:
        if not self.forked:
            self._write(to_json({"type": type, **fields}).encode(errors="replace") + b"\n")

    def ask(self, type: str, /, **fields: Any) -> "Future[Message]":
        if self.forked:
            raise RuntimeError("Mihari can't supervise an agent in a forked process. Use a thread.")
        open_files.flush()  # What follows may hold the GIL until the process is killed.
        number = next(self._numbers)
        reply = self._waiting[number] = Future()
        if self.stopped:
            raise Stopped
        self.tell(type, n=number, **fields)
        return reply

    def check(self) -> None:
        """To be called after a wait: a yes that was overtaken by Stop is no yes."""
        if self.stopped:
            raise Stopped

    def stop(self) -> None:
        if self.stopped:
            return
        self.stopped = True
        open_files.flush()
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
                message = json.loads(line)
                if "cut" in message:
                    self.cut.add(message["cut"])
                else:
                    with contextlib.suppress(InvalidStateError):  # Its task was cancelled.
                        self._waiting.pop(message["n"]).set_result(message)
        finally:
            self.stop()


async def awaited(reply: "Future[T]") -> T:
    """Most replies come at once, sooner than an event loop would wake for them."""
    with contextlib.suppress(concurrent.futures.TimeoutError):
        return reply.result(timeout=0.002)
    return await asyncio.wrap_future(reply)


wire = Wire()
