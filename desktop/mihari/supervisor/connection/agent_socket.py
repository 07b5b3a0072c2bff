"""The private socket by which each of the agent's processes joins the run."""

import contextlib
import dataclasses
import functools
import itertools
import socket
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

import msgspec

from mihari.probe import protocol as p
from mihari.session.records import Problem
from mihari.supervisor import local_socket
from mihari.supervisor.connection import Broken, Child, Event, Left, Received
from mihari.words import say

LONGEST_MESSAGE = 256_000_000

_decode_envelope = msgspec.json.Decoder(tuple[str, int, msgspec.Raw]).decode


@functools.cache
def _decoder_of(name: str) -> Callable[[msgspec.Raw], p.Message]:
    kind: Any = p.class_named(name)
    return msgspec.json.Decoder(
        kind[msgspec.Raw] if kind.__dict__.get("__parameters__") else kind
    ).decode


class _Process:
    """The connection to one process."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._socket = local_socket.socket_of(connection)
        self.reader = threading.current_thread()

    def receive(self) -> tuple[int, p.Message]:
        """Raises EOFError at the end, and ValueError for what can't be understood."""
        try:
            name, number, fields = _decode_envelope(self._connection.recv_bytes(LONGEST_MESSAGE))
            return number, _decoder_of(name)(fields)
        except OSError as error:
            raise ValueError("> 256 MB") if "length" in str(error) else EOFError from None
        except RecursionError as error:
            raise ValueError(str(error)) from None

    def send(self, number: int, message: p.Message) -> None:
        self._send(msgspec.json.encode([type(message).__name__, number, message]))

    def _send(self, data: bytes) -> None:
        with self._sending, contextlib.suppress(OSError):  # It is ending.
            self._connection.send_bytes(data)

    def hang_up(self) -> None:
        """Tell it to stop, and go on listening. This never waits, even if it doesn't read."""
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)
        else:  # A named pipe can't be half closed.
            threading.Thread(target=self._send, args=[b""], daemon=True).start()

    def close(self) -> None:
        self.hang_up()
        with self._sending:
            self._connection.close()
            if self._socket:
                self._socket.close()


class AgentSocket:
    """Gives each ask a number that is unique in the run, and each reply to the one who asked."""

    def __init__(self, address: str, post: Callable[[Event], None]) -> None:
        self._post = post
        self._start: Future[p.Start] = Future()
        self._processes: set[_Process] = set()
        self._askers: dict[int, tuple[_Process, int]] = {}
        self._ask_numbers, self._child_numbers = itertools.count(1), itertools.count(1)
        self._main_may_join = threading.Lock()
        self._has_hung_up = False
        self._listening = contextlib.ExitStack()
        self._listening.enter_context(local_socket.listening(address, self._serve))

    def start(self, start: p.Start) -> None:
        self._start.set_result(start)

    def send(self, number: int, message: p.Message) -> None:
        """Reply to an ask or, with the number 0, tell every process."""
        if not number:
            for process in list(self._processes):
                process.send(0, message)
        elif asker := self._askers.pop(number, None):
            asker[0].send(asker[1], message)

    def hang_up(self) -> None:
        """From any thread or a signal handler. No process can join afterwards."""
        self._has_hung_up = True
        for process in list(self._processes):
            process.hang_up()

    def close(self) -> None:
        """Once the processes are gone: returns when all that they sent has been passed on."""
        self._listening.close()
        self._start.cancel()
        for process in list(self._processes):
            process.reader.join(5)

    def _serve(self, connection: Any) -> None:
        process, child = _Process(connection), None
        try:
            child = self._admit(process)
            while True:
                number, message = process.receive()
                if number:
                    asker, number = (process, number), next(self._ask_numbers)
                    self._askers[number] = asker
                self._post(Received(number, message, child))
        except (EOFError, CancelledError):
            if child:
                asks = [number for number, (by, _) in list(self._askers.items()) if by is process]
                self._post(Left(child, asks))
        except ValueError as error:
            why = say(
                "The agent sent something that Mihari can't record: {cause}", cause=str(error)
            )
            self._post(Broken(Problem(why)))
        finally:
            self._processes.discard(process)
            process.close()

    def _admit(self, process: _Process) -> Child | None:
        _, join = process.receive()
        if not isinstance(join, p.Join):
            raise ValueError(type(join).__name__)
        start, child = self._start.result(), None
        if not (join.is_main and self._main_may_join.acquire(blocking=False)):
            child = Child(f"{start.id_prefix}{next(self._child_numbers)}.", join.started_in)
            start = _for_child(start, child)
        self._processes.add(process)
        if self._has_hung_up:
            raise EOFError
        process.send(0, start)
        return child


def _for_child(start: p.Start, child: Child) -> p.Start:
    """A child runs its own code, and is given no history and no key."""
    return dataclasses.replace(
        start, id_prefix=child.id_prefix, is_script=True, args=[], held=[], histories={}, plan=None
    )
