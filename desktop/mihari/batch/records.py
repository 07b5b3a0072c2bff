"""The lines of a batch's record. What became of a task is in its session's journal, not here."""

from typing import Literal

from msgspec import Struct, field

from mihari.session.options import Choices
from mihari.session.records import Base, Header, Relocated
from mihari.words import Words

FORMAT = 1
MOST_JOBS = 64

EndReason = Literal["finished", "stopped", "budget", "trouble"]


class Terms(Struct, frozen=True):
    """How a batch is run. They can change each time that it is resumed."""

    jobs: int = 1
    budget: float = 10.0
    budget_tokens: int = 20_000_000
    """Holds where the price is unknown, too."""
    notify: str = ""
    output: str = ""
    """The file that gets the results at the end."""
    anyway: bool = False
    """Go on even though every tool would ask."""
    has_own_budget: bool = False
    """The user set `budget`, so a model with no price is refused."""


class Planned(Base, frozen=True, tag="batch"):
    format: int
    session: Header
    """What every task's session begins as."""
    file: str
    template: str
    count: int
    trial_of: int = 0
    """For a trial: how many tasks the file holds."""
    kept_from: str = ""
    """The trial whose finished tasks stand as this batch's own."""


class Began(Base, frozen=True, tag="began"):
    """A runner took the batch."""

    terms: Terms
    choices: Choices = field(default_factory=dict)
    """Rules and limits added for the tasks that begin from now on."""
    only_requeued: bool = False
    waking: bool = False
    """Only to take up parked tasks. No person began it, so it sends no notice or output."""


class Assigned(Base, frozen=True, tag="assigned"):
    """A task has a session. Written before it starts and again after, so none runs twice."""

    task: int
    session: str
    begun: bool = False


class Spent(Base, frozen=True, tag="spent"):
    """One model call. It still counts when its task is run again or its session is deleted."""

    tokens: int
    cost: float | None = None
    estimated: bool = False


class Requeued(Base, frozen=True, tag="requeued"):
    tasks: tuple[int, ...]


class Woken(Base, frozen=True, tag="woken"):
    """The agent's rules have changed, so some parked tasks can go on."""


class BackedOff(Base, frozen=True, tag="backed_off"):
    until: float
    why: Words


class StopAsked(Base, frozen=True, tag="stop_asked"):
    now: bool = False


class Ended(Base, frozen=True, tag="ended"):
    reason: EndReason
    why: Words | None = None
    asking: list[str] = field(default_factory=list)
    """The tools, if it ended because every one would ask."""


Record = (
    Planned
    | Relocated
    | Began
    | Assigned
    | Spent
    | Requeued
    | Woken
    | BackedOff
    | StopAsked
    | Ended
)
