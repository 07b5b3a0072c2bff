"""Getting a command to a session: through its supervisor, or else by starting one.

Each function blocks briefly, and raises `MihariError` with a message for the person.
"""

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from mihari.session import agent_processes, lock, summary
from mihari.session import records as r
from mihari.session.options import Choices
from mihari.session.question import Reply
from mihari.session.writer import Writer
from mihari.supervisor import command_socket, commands
from mihari.supervisor.commands import Command, Receipt, Request
from mihari.words import MihariError


def start(request: Request) -> "subprocess.Popen[bytes]":
    """Begin a run in the background. Returns once it is recorded as running."""
    supervisor, line = spawn("mihari.background", request)
    receipt = msgspec.json.decode(line, type=Receipt)
    if receipt.too_late:
        raise already_running(Path(request.folder))
    _raise_from(receipt)
    return supervisor


def detached() -> dict[str, Any]:
    """Popen's arguments for a process that a terminal's Ctrl-C doesn't reach."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def spawn(module: str, request: msgspec.Struct) -> "tuple[subprocess.Popen[bytes], bytes]":
    """Start a process that outlives this one, send it one line, and return its one line."""
    agent_processes.refuse_caller()
    supervisor = subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **detached(),
    )
    assert supervisor.stdin and supervisor.stdout
    threading.Thread(target=supervisor.wait, daemon=True).start()
    with supervisor.stdin, supervisor.stdout:
        supervisor.stdin.write(msgspec.json.encode(request) + b"\n")
        supervisor.stdin.flush()
        line = supervisor.stdout.readline()
    if not line:
        raise MihariError("The supervisor could not be started.")
    return supervisor, line


class AlreadyRunningError(MihariError):
    pass


def already_running(folder: Path) -> AlreadyRunningError:
    return AlreadyRunningError("Session {id} is already running.", id=folder.name)


def answer(folder: Path, question: str, reply: Reply, *, attended: bool | None = None) -> None:
    """Returns once the answer is recorded. A parked session goes on in the background."""
    command = commands.Answer(question, reply)
    request = Request(folder=str(folder), answer=command, attended=attended)
    _deliver(folder, command, lambda: start(request))


def edit(folder: Path, question: str, args: dict[str, Any]) -> None:
    """Keep an edit that is not yet approved. From then on, only a person can allow the call."""
    _amend(folder, commands.Edit(question, args))


def message(folder: Path, text: str) -> None:
    """Speak to a running agent, or give a resting session its next prompt."""
    request = Request(folder=str(folder), prompt=text, attended=True, park=False)
    _deliver(folder, commands.Tell(text), lambda: start(request))


def stop(folder: Path, *, now: bool = False) -> None:
    """Returns once nothing of the session is left running. Its questions are withdrawn."""

    def withdraw() -> None:
        known = summary.cached(folder)
        if folder.exists() and (known is None or known.status in ("waiting", "failed")):
            with Writer(folder) as writer:
                if writer.session.asked_questions:
                    writer.append(r.RunEnded("stopped"), sync=True)

    # Until it is found at rest: a run may have been parking, or an answer may start another.
    with command_socket.waking_to_stop(folder):
        while _deliver(folder, commands.Stop(now), withdraw):
            _await_free(folder, timeout=0.5)


def pause(folder: Path, on: bool) -> None:
    _deliver(folder, commands.Pause(on), lambda: None)


def park(folder: Path) -> None:
    """End the processes of a session that only waits, and keep its questions."""
    _deliver(folder, commands.Park(), lambda: None)
    _await_free(folder, command_socket.TIMEOUT)


def change(folder: Path, choices: Choices | None = None, revoke: Choices | None = None) -> None:
    """Set limits, add rules or `not_loops`, or revoke them, on a live or a resting session."""
    _amend(folder, commands.Change(choices or {}, revoke or {}))


def rename(folder: Path, title: str) -> None:
    _amend(folder, commands.Rename(title))


def _amend(folder: Path, command: commands.Edit | commands.Change | commands.Rename) -> None:
    from mihari.supervisor.amendments import amend

    def offline() -> None:
        with Writer(folder) as writer:
            amend(writer, command)

    _deliver(folder, command, offline)


def _deliver(folder: Path, command: Command, offline: Callable[[], object]) -> bool:
    """True if a supervisor took the command. If there is none, `offline` is done in its place."""
    deadline = time.monotonic() + command_socket.TIMEOUT
    while time.monotonic() < deadline:
        if not lock.is_held(folder):
            try:
                offline()
            except (lock.BusyError, AlreadyRunningError):
                continue
            return False
        receipt = command_socket.send(folder, command)
        if receipt and not receipt.too_late:
            _raise_from(receipt)
            return True
        time.sleep(0.005)
    raise command_socket.unresponsive(folder)


def _await_free(folder: Path, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while lock.is_held(folder) and time.monotonic() < deadline:
        time.sleep(0.002)


def _raise_from(receipt: Receipt) -> None:
    if receipt.error:
        raise MihariError(receipt.error.text, **receipt.error.values)
