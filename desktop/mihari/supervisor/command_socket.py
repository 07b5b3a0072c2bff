"""A session's control socket: the commands that a running supervisor takes."""

import contextlib
import hashlib
import os
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

import msgspec

from mihari.session import agent_processes, lock
from mihari.supervisor import local_socket
from mihari.supervisor.commands import Command, Receipt, agent_may_send
from mihari.words import MihariError

TIMEOUT = 30.0

if sys.platform == "linux":
    _PEER_PID = socket.SOL_SOCKET, socket.SO_PEERCRED, 12
else:
    _PEER_PID = 0, 2, 4  # macOS: SOL_LOCAL, LOCAL_PEERPID


def address_of(folder: Path) -> str:
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    return local_socket.address_named(name)


def stop_flag(folder: Path) -> Path:
    return folder / "stopping"


@contextlib.contextmanager
def waking_to_stop(folder: Path) -> Iterator[None]:
    """Wake a supervisor that Ctrl-Z suspended, with a flag that it reads before anything else."""
    flag = stop_flag(folder)
    with contextlib.suppress(OSError):
        if lock.is_held(folder):
            flag.touch()
    lock.wake_holder(folder)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            flag.unlink()


@contextlib.contextmanager
def serving(folder: Path, handle: Callable[[Command], Receipt]) -> Iterator[None]:
    """Take commands, each on a thread of its own. The caller holds the session's lock."""
    stop_flag(folder).unlink(missing_ok=True)
    talking: set[threading.Thread] = set()

    def talk(connection: Any) -> None:
        with contextlib.suppress(OSError, EOFError, ValueError), connection:
            command = msgspec.json.decode(connection.recv_bytes(), type=Command)
            talking.add(threading.current_thread())
            receipt = handle(command) if _may_send(connection, command) else _refusal()
            connection.send_bytes(msgspec.json.encode(receipt))
        talking.discard(threading.current_thread())

    with local_socket.listening(address_of(folder), talk):
        yield
        for thread in list(talking):
            thread.join(0.2)


def _may_send(connection: Any, command: Command) -> bool:
    if agent_may_send(command) or not (peer := local_socket.socket_of(connection)):
        return True  # On Windows, the sender's own check has to do.
    with peer:
        credentials = peer.getsockopt(*_PEER_PID)
    return not agent_processes.is_supervised(struct.unpack_from("i", credentials)[0])


def _refusal() -> Receipt:
    return Receipt(agent_processes.AgentRefusedError().words)


def send(folder: Path, command: Command) -> Receipt | None:
    """Send a command, and return its receipt. None if no supervisor is listening."""
    if not agent_may_send(command):
        agent_processes.refuse_caller()
    with contextlib.suppress(OSError, EOFError), Client(address_of(folder)) as connection:
        connection.send_bytes(msgspec.json.encode(command))
        if not connection.poll(TIMEOUT):
            raise unresponsive(folder)
        return msgspec.json.decode(connection.recv_bytes(), type=Receipt)
    return None


def unresponsive(folder: Path) -> MihariError:
    return MihariError(
        "The supervisor of session {id} doesn't answer. Was it suspended with Ctrl-Z?",
        id=folder.name,
    )
