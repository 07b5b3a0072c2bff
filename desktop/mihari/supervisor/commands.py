"""What the window and the command line can ask of a session."""

from typing import Any

from msgspec import Struct

from mihari.session.options import Choices
from mihari.session.question import Reply
from mihari.session.records import Header
from mihari.words import Words


class Answer(Struct, frozen=True, tag=True):
    question: str
    reply: Reply


class Edit(Struct, frozen=True, tag=True):
    """Keep these arguments with the question, and go on waiting."""

    question: str
    args: dict[str, Any]


class Stop(Struct, frozen=True, tag=True):
    now: bool = False
    """Kill at once, with no time to clean up."""


class Pause(Struct, frozen=True, tag=True):
    on: bool


class Tell(Struct, frozen=True, tag=True):
    text: str


class Park(Struct, frozen=True, tag=True):
    """End the processes and keep the questions."""


class Change(Struct, frozen=True, tag=True):
    """Set limits, and add or revoke rules. Empty, it has waiting calls judged again."""

    choices: Choices = {}
    revoke: Choices = {}


class Rename(Struct, frozen=True, tag=True):
    title: str


Command = Answer | Edit | Stop | Pause | Tell | Park | Change | Rename


def agent_may_send(command: Command) -> bool:
    """Whether an agent's own process may send it."""
    return isinstance(command, Stop) or command == Pause(on=True)


class Receipt(Struct, frozen=True):
    error: Words | None = None
    too_late: bool = False
    """The run is ending, and the command was not taken."""


class Request(Struct, frozen=True, kw_only=True):
    """How a supervisor should begin."""

    folder: str
    new: Header | None = None
    prompt: str | None = None
    answer: Answer | None = None
    choices: Choices = {}
    python: str | None = None
    only_if_waiting: bool = False
    """Take up held questions, and never continue a session that was stopped meanwhile."""
    foreground: bool = False
    attended: bool | None = None
    """None: as in the session's latest run."""
    park: bool | None = None
    """Park at a question, in place of waiting. None: as in the latest run."""
