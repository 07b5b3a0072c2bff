"""How a supervisor reaches its agent. `local` runs it as a process tree on this machine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

from mihari.probe import protocol as p
from mihari.session.records import Problem
from mihari.session.writer import Writer


@dataclass(frozen=True)
class Received:
    number: int
    """What the reply to an ask must repeat; 0 for a report."""
    message: p.Message


@dataclass(frozen=True)
class Unrecorded:
    """Printed past the limit. It still reaches the terminal, or the file in its place."""

    output: p.Output


@dataclass(frozen=True)
class Broken:
    """Nothing more that the agent sends can be understood."""

    problem: Problem


@dataclass(frozen=True)
class Exited:
    """Nothing of the agent is left running, and all that it sent has been passed on."""

    status: int


Event = Received | Unrecorded | Broken | Exited


class Connection(Protocol):
    stop_is_certain: ClassVar[bool]
    """Whether `Exited` proves that the agent has ended."""

    def __init__(self, writer: Writer, post: Callable[[Event], None], *, foreground: bool) -> None:
        """Launch the session's agent. It waits while `post` handles an event, on any thread."""

    def start(self, start: p.Start) -> None:
        """Tell it what to run."""

    def send(self, number: int, message: p.Message) -> None: ...

    def end(self, *, now: bool = False) -> None:
        """Have it end, from any thread or a signal handler. `Exited` follows."""
