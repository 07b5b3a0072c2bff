"""The lines of a journal. docs/session-format.md describes them for other readers."""

from typing import Any, Literal

from msgspec import Raw, Struct

from mihari.session.options import AgentRef, Choices, Options
from mihari.session.question import STORED_NAMES, Question, Verdict
from mihari.words import Words

FORMAT = 1
NOT_NATIVE = Raw(b"null")

Status = Literal["running", "waiting", "paused", "done", "stopped", "halted", "failed"]
Reason = Literal[
    "loop",
    "iterations",
    "tokens",
    "cost",
    "time",
    "price",
    "question",
    "answer",
    "error",
    "crash",
    "branch",
]
Outcome = Literal["pending", "ok", "error", "denied", "blocked", "cancelled", "unknown"]
Trait = Literal["", "reads", "internal"]
"""`reads`: one of Mihari's own reading tools. `internal`: the framework's, with no side effect."""


class Base(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, rename=STORED_NAMES):
    at: float = 0.0


class BatchRef(Struct, frozen=True):
    id: str
    task: int


class Header(Base, frozen=True, tag="session"):
    format: int
    id: str
    agent: AgentRef
    options: Options
    choices: Choices = {}
    """The options that the person gave, for Run again."""
    batch: BatchRef | None = None
    origin: str = ""
    """Marks the Mihari that made the session, to tell someone else's from one's own."""


class Configured(Base, frozen=True, tag="configured"):
    options: Options
    python: str | None = None


class Relocated(Base, frozen=True, tag="relocated"):
    """The agent's files have moved."""

    agent: AgentRef


class Renamed(Base, frozen=True, tag="renamed"):
    title: str


class RunStarted(Base, frozen=True, tag="run_started"):
    attended: bool
    park: bool = False
    foreground: bool = False
    """Someone's `mihari run` is the supervisor, so a window that closes leaves it alone."""
    stop_is_certain: bool = True


class ToolInfo(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    trait: Trait = ""


class Loaded(Base, frozen=True, tag="loaded"):
    """An agent was seen, with these tools."""

    framework: str
    tools: tuple[ToolInfo, ...] = ()
    gates_tools: bool = True
    gates_models: bool = True
    runs_own_loop: bool = False
    """The user's code drives it, so it can't be restored."""


class Prompted(Base, frozen=True, tag="prompted"):
    """A turn begins, with its own count of iterations and its own loop guard."""

    id: str
    text: str
    by: Literal["person", "continue", "script", "line"] = "person"
    """With `line`, a person has typed to the code of the turn `id`, which goes on counting anew."""


class Told(Base, frozen=True, tag="told"):
    """A person's message during a run."""

    text: str


class MessageRead(Base, frozen=True, tag="message_read"):
    """The program's `input` has taken the oldest message that no model had heard."""


class ModelStarted(Base, frozen=True, tag="model_started"):
    id: str
    turn: str
    model: str = ""
    agent: str = ""
    parent: str | None = None
    owner: str | None = None
    """Whose saved history this adds to, if the agent can be restored."""
    last: bool = False
    ceiling: int | None = None
    """The iteration at which the framework's own limit would end the turn."""
    echo: bool = False
    """Run alone, the agent would print this reply."""
    is_retry: bool = False
    """The request before it failed and is being sent again, which is no new iteration."""
    node: str = ""
    """Of a graph."""


class RequestSent(Base, frozen=True, tag="request_sent"):
    """A request to a model's API, as its difference from the request `base`."""

    id: str
    model_call: str
    url: str
    """Empty if no HTTP was seen: it is then what the framework gave its model."""
    base: str = ""
    same: tuple[str, ...] = ()
    """The fields that are as in `base`."""
    changed: dict[str, Raw] = {}
    history: str = ""
    """The field that holds the messages: these spans of those of `base` followed by `added`."""
    spans: tuple[tuple[int, int], ...] = ()
    added: tuple[Raw, ...] = ()


class Text(Base, frozen=True, tag="text"):
    model: str
    text: str
    reasoning: bool = False


class Usage(Struct, frozen=True, omit_defaults=True):
    input: int = 0
    """Cached tokens included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    estimated: bool = False
    """The server left out a count, so it was estimated from the text."""
    reasoning: int = 0
    """Among the output."""


class ModelEnded(Base, frozen=True, tag="model_ended"):
    id: str
    usage: Usage = Usage()
    cost: float | None = None
    error: str | None = None
    stop: str = ""
    """The provider's reason, if the reply was refused or cut short."""
    usual_stop: str = ""
    """Its reason otherwise."""
    first_token: float = 0.0
    """Seconds until the reply began to stream; 0 if it came whole."""
    context_window: int = 0
    """How many tokens the model takes, by the price list; 0 if that is unknown."""


class CallRequested(Base, frozen=True, tag="call_requested"):
    """A new call, or what a hook or a person has since made of one."""

    id: str
    turn: str
    tool: str
    args: Any
    key: str = ""
    """The provider's id, which is not unique."""
    agent: str = ""
    parent: str | None = None
    owner: str | None = None
    by_code: bool = False
    """The agent's code made it up, and no model asked for it."""
    earlier_args: tuple[Any, ...] = ()
    """Its code is being run again, and last time called this tool with these in place of `args`."""
    by_provider: bool = False
    """The model's provider ran it."""


class CallStarted(Base, frozen=True, tag="call_started"):
    id: str
    by: Words


class CallRefused(Base, frozen=True, tag="call_refused"):
    id: str
    outcome: Literal["denied", "blocked"]
    by: Words
    message: str


class CallSuspended(Base, frozen=True, tag="call_suspended"):
    """The tool gave way to an interrupt, and will run from its top once that is answered."""

    id: str


class Image(Struct, frozen=True):
    format: str
    data: bytes


class CallEnded(Base, frozen=True, tag="call_ended"):
    id: str
    outcome: Outcome
    result: str = ""
    native: Raw = NOT_NATIVE
    """The result as the framework holds it, where `result` doesn't say it all."""
    images: tuple[Image, ...] = ()
    repeat: int = 0
    related: tuple[str, ...] = ()
    reads_as_failure: bool = False
    """By its wording alone: the outcome is what the framework reported."""


class Asked(Base, frozen=True, tag="asked"):
    """A new question, or an open one whose `edit` has changed."""

    question: Question


class Answered(Base, frozen=True, tag="answered"):
    question: str
    verdict: Verdict
    value: Any = None
    """What the agent's code receives."""
    note: str = ""
    args: dict[str, Any] | None = None
    trust: Literal["", "mihari", "agent"] = ""
    """Who remembers it: with `agent`, the code got a "t" and may not ask again."""
    by: Literal["person", "trust", "rule"] = "person"


class Withdrawn(Base, frozen=True, tag="withdrawn"):
    question: str
    why: Words


class Alarmed(Base, frozen=True, tag="alarmed"):
    turn: str
    tool: str
    why: Words
    guidance: str
    first: str
    agent: str = ""


class Recovered(Base, frozen=True, tag="recovered"):
    turn: str


class Halted(Base, frozen=True, tag="halted"):
    """A guard ends this turn. Only a last call for a final answer may follow."""

    turn: str
    reason: Reason
    why: Words
    tool: str = ""
    first: str = ""


class Paused(Base, frozen=True, tag="paused"):
    on: bool


class Slept(Base, frozen=True, tag="slept"):
    """The supervisor did not run for so long, just before this. That is no working time."""

    seconds: float


class KeySeen(Base, frozen=True, tag="key_seen"):
    """One of the agent's keys stands in this journal, so an export must mask it."""

    key: str


class Saved(Base, frozen=True, tag="saved"):
    """A change to an agent's history: spans of the old messages, then new ones."""

    owner: str
    keep: tuple[tuple[int, int], ...] = ()
    add: tuple[Raw, ...] = ()
    put: dict[str, Raw] = {}
    drop: tuple[str, ...] = ()


class Output(Base, frozen=True, tag="output"):
    text: str
    stderr: bool = False
    data: bytes | None = None
    """In journals from before 0.5: what was written, where that is not UTF-8."""


class Notice(Base, frozen=True, tag="notice"):
    text: Words
    warning: bool = False
    is_gap: bool = False
    """It tells of a process of the agent's that Mihari can't see into."""


class Problem(Struct, frozen=True, omit_defaults=True):
    """Why a run failed: the cause, what to do, and the traceback."""

    cause: Words
    advice: Words | None = None
    details: str = ""
    kind: Literal["agent", "input", "credentials", "unreachable"] = "agent"


class RunEnded(Base, frozen=True, tag="run_ended"):
    """A run is over. With the status `waiting`, the session was parked."""

    status: Status
    reason: Reason | None = None
    answer: str | None = None
    why: Words | None = None
    problem: Problem | None = None


Record = (
    Header
    | Configured
    | Relocated
    | Renamed
    | RunStarted
    | Loaded
    | Prompted
    | Told
    | MessageRead
    | ModelStarted
    | RequestSent
    | Text
    | ModelEnded
    | CallRequested
    | CallStarted
    | CallRefused
    | CallSuspended
    | CallEnded
    | Asked
    | Answered
    | Withdrawn
    | Alarmed
    | Recovered
    | Halted
    | Paused
    | Slept
    | KeySeen
    | Saved
    | Output
    | Notice
    | RunEnded
)


class Damaged(Base, frozen=True):
    """Stands for a line that can't be read. It is never written."""

    line: int
