"""This process's connection to the supervisor: reports, and asks that wait for a reply."""

import _thread
import asyncio
import concurrent.futures
import contextlib
import itertools
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from multiprocessing.connection import Client
from typing import Any, TypeVar

from . import boot, environment, open_files
from . import protocol as p

T = TypeVar("T")

_NO_SUPERVISOR = "Mihari no longer supervises this process, so it may use no model and no tool."


class Stopped(BaseException):
    """The supervisor has ended the run, or is gone. No `except Exception` swallows it."""


class Reply(Future[T]):
    """What another thread will give. A greenlet must not wait for that thread on a lock."""

    def result(self, timeout: float | None = None) -> T:
        while timeout is None and "gevent.monkey" in sys.modules and not self.done():
            time.sleep(0.001)
        return super().result(timeout)


class Wire:
    """It connects at its first use, and again in the child of a fork."""

    def __init__(self) -> None:
        self.stopped = False
        self.cut: set[str] = set()
        """Model calls whose stream must end."""
        self.on_stop: set[Callable[[], object]] = set()
        self._numbers = itertools.count(1)
        self._disconnect()

    def _disconnect(self) -> None:
        self._connection: Any = None
        self._start: p.Start | None = None
        self._waiting: dict[int, Future[Any]] = {}
        self._writing = _thread.RLock()

    def after_fork(self) -> None:
        if self._connection:
            self._connection.close()
        self._disconnect()

    @property
    def has_joined(self) -> bool:
        return self._start is not None

    @property
    def start(self) -> p.Start:
        """What the supervisor said first. It is only read."""
        return self._start or self._join()

    def _join(self) -> p.Start:
        with self._writing:
            if self._start:
                return self._start
            try:
                connection = Client(boot.inherited[environment.ADDRESS])
                if sys.platform != "win32":  # gevent leaves every socket non-blocking.
                    os.set_blocking(connection.fileno(), True)
                join = p.Join(boot.is_main, boot.inherited.get(environment.CALL))
                connection.send_bytes(p.encode(0, join))
                _, start = p.decode(connection.recv_bytes())
            except (OSError, EOFError, KeyError, ValueError):
                self.stopped = True
                raise Stopped(_NO_SUPERVISOR) from None
            assert isinstance(start, p.Start)
            self._connection, self._start = connection, start
            boot.start_native_thread(self._listen, (connection,))
            return start

    def new_id(self) -> str:
        return f"{self.start.id_prefix}{next(self._numbers)}"

    def tell(self, report: p.Message) -> None:
        self._write(p.encode(0, report))

    def ask(self, ask: p.Ask[T]) -> "Future[T]":
        open_files.flush()  # The next tool may hold the GIL until the process is killed.
        number = next(self._numbers)
        reply = self._waiting[number] = Reply()
        if self.stopped and self._start:
            raise Stopped
        self._write(p.encode(number, ask))
        return reply

    def is_ending(self) -> bool:
        """Whether the supervisor has hung up, even if the listener has yet to notice."""
        return self.stopped or (self.has_joined and self._connection.poll())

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
        if not self._start:
            self._join()
        with self._writing, contextlib.suppress(OSError):  # The listener notices the end.
            self._connection.send_bytes(data)

    def _listen(self, connection: Any) -> None:
        try:
            with contextlib.suppress(OSError, EOFError):
                while data := connection.recv_bytes():
                    self._take(*p.decode(data))
        finally:
            self.stop()

    def _take(self, number: int, message: p.Message) -> None:
        if isinstance(message, p.CutReply):
            self.cut.add(message.model_call)
        else:
            with contextlib.suppress(InvalidStateError):  # Its task was cancelled.
                self._waiting.pop(number).set_result(message)


async def awaited(reply: "Future[T]") -> T:
    """Await a reply. It blocks for up to 2 ms first, as most come sooner than a loop wakes."""
    with contextlib.suppress(concurrent.futures.TimeoutError):
        return reply.result(timeout=0.002)
    return await asyncio.wrap_future(reply)


wire = Wire()
