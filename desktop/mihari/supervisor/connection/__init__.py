"""How a supervisor reaches its agent. `local` runs it as a process tree on this machine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

from mihari.probe import protocol as p
from mihari.session.records import Notice, Output, Problem
from mihari.session.writer import Writer


@dataclass(frozen=True)
class Child:
    """One of the agent's processes, other than the one that Mihari started."""

    id_prefix: str
    started_in: str | None
    """The tool call inside which it was started."""


@dataclass(frozen=True)
class Received:
    number: int
    """What the reply to an ask must repeat; 0 for a report."""
    message: p.Message
    child: Child | None = None


@dataclass(frozen=True)
class Left:
    """A child has exited, and no longer waits for these asks."""

    child: Child
    asks: list[int]


@dataclass(frozen=True)
class Printed:
    """What the program printed, to pass on to whoever runs it. `Record` has it for the journal."""

    stream: Literal["stdout", "stderr", "terminal", "reply"]
    """`reply` is a model's words, on their way to standard output."""
    data: bytes
    text: str


@dataclass(frozen=True)
class Record:
    record: Output | Notice


@dataclass(frozen=True)
class Broken:
    """Nothing more that the agent sends can be understood."""

    problem: Problem


@dataclass(frozen=True)
class Exited:
    """Nothing of the agent is left running, and all that it sent has been passed on."""

    status: int


Event = Received | Left | Printed | Record | Broken | Exited


@dataclass(frozen=True)
class Terminal:
    """A pseudo-terminal for the program. Whoever made it sends the keys."""

    ours: int
    theirs: int
    has_stdout: bool


@dataclass(frozen=True)
class Foreground:
    """What the program inherits from the `mihari` command that runs it."""

    piped_input: int | None = None
    terminal: Terminal | None = None


class Connection(Protocol):
    stop_is_certain: ClassVar[bool]
    """Whether `Exited` proves that the agent has ended."""

    def __init__(
        self, writer: Writer, post: Callable[[Event], None], foreground: Foreground
    ) -> None:
        """Launch the session's agent. It waits while `post` handles an event, on any thread."""

    def start(self, start: p.Start) -> None:
        """Tell it what to run."""

    def send(self, number: int, message: p.Message) -> None: ...

    def end(self, *, now: bool = False) -> None:
        """Have it end, from any thread or a signal handler. `Exited` follows."""
