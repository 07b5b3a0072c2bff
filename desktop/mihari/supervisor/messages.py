"""What a probe sends. docs/architecture.md has the whole of the wire."""

from typing import Any, Literal

from msgspec import Raw, Struct

from mihari.session import records as r
from mihari.words import Words


class Ask(Struct, frozen=True, kw_only=True):
    """The probe waits for a reply that bears the same number."""

    n: int
    parkable: bool = False


class AskTask(Ask, frozen=True, tag="task"):
    text: str


class AskModel(Ask, frozen=True, tag="model"):
    start: r.ModelStarted
    provider: str = ""
    aside: bool = False
    """Made outside an agent's loop: the budgets hold for it, but it is no iteration."""


class AskCall(Ask, frozen=True, tag="gate"):
    call: str
    paths: dict[str, list[str]] = {}
    folder: str = ""
    description: str = ""
    schema: dict[str, Any] | None = None
    trait: r.Trait = ""


class AskPerson(Ask, frozen=True, tag="person"):
    kind: Literal["interrupt", "input"]
    task: str = ""
    text: str = ""
    said: str = ""
    agent: str = ""
    call: str | None = None
    within: str | None = None
    name: str | None = None
    reason: Any = None
    key: str | None = None
    restored: bool = False
    """It was asked before a restart."""
    gates: bool = False
    free_text: bool = False
    choices: tuple[str, ...] = ()
    """The decisions that a review of a call takes."""
    schema: dict[str, Any] | None = None
    paths: dict[str, list[str]] = {}
    folder: str = ""
    description: str = ""


class AskMore(Ask, frozen=True, tag="more"):
    """The agent has answered. Did a person say something that it has not heard?"""


class ModelDone(Struct, frozen=True, tag="model_done"):
    id: str
    usage: r.Usage = r.Usage()
    error: str | None = None
    stop: str = ""
    """Why the reply ended, in the provider's own word."""
    is_empty: bool = False
    """It holds neither text nor a call."""


class CallDone(Struct, frozen=True, tag="call_done"):
    id: str
    outcome: Literal["ok", "error", "denied", "cancelled", "unknown"]
    result: str
    native: Raw = r.NOT_NATIVE
    images: tuple[r.Image, ...] = ()


class Result(Struct, frozen=True, tag="result"):
    answer: str | None


class CeilingHit(Struct, frozen=True, tag="ceiling"):
    """The framework's own limit ended a task."""

    task: str
    why: Words


class Raised(Struct, frozen=True):
    type: str
    message: str


class Failed(Struct, frozen=True, tag="failed"):
    chain: tuple[Raised, ...] = ()
    """The exception, then what caused it."""
    traceback: str = ""
    place: str = ""
    """The innermost line of the user's own code."""
    in_model_call: bool = False
    problem: r.Problem | None = None
    """Set where the probe itself knows what to say."""


AnyAsk = AskTask | AskModel | AskCall | AskPerson | AskMore
Report = r.Loaded | r.Text | r.CallRequested | r.CallSuspended | r.Saved | r.Output | r.Notice
Message = AnyAsk | Report | ModelDone | CallDone | Result | CeilingHit | Failed

Response = dict[str, Any]
