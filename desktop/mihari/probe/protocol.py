"""The messages between the probe and the supervisor. Both sides use these classes.

Each is sent as JSON: `[name, number, fields]`. A report has the number 0 and gets no reply.
An ask has a number of its own, which its reply repeats.
"""

import dataclasses
import functools
import json
import typing
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

Json = Any
"""A value of the user's or the framework's, of which only its JSON matters."""
Stored = TypeVar("Stored")
"""JSON that the supervisor only stores and gives back, so it need not parse it."""
ReplyT = TypeVar("ReplyT")
Trait = Literal["", "reads", "internal"]
Outcome = Literal["ok", "error", "denied", "cancelled", "unknown"]


class Message:
    """Anything that is sent as an object of its fields."""


class Ask(Message, Generic[ReplyT]):
    """The probe waits for a reply of this type."""


# How a process joins


@dataclass
class Join(Message):
    """Each process's first message. The supervisor replies with `Start`."""

    is_main: bool
    """Mihari started this very Python. It is the only one that is told what to run and restore."""
    started_in: str | None
    """The tool call inside which it was started."""


@dataclass
class ModelPlan(Message):
    provider: str
    id: str
    address: str | None
    key_variable: str | None
    is_token: bool
    """The key is a bearer token, and no API key."""
    profile: str | None
    temperature: float | None
    max_tokens: int | None


@dataclass(repr=False)
class ServerPlan(Message):
    """An MCP server, by `command` or by `url`."""

    name: str
    command: str
    args: list[str]
    env: dict[str, str]
    cwd: str
    url: str
    headers: dict[str, str]
    sse: bool
    prefix: str | None
    timeout: float
    only: list[str] | None
    without: list[str]


@dataclass(repr=False)
class AgentPlan(Message):
    """An agent without code, for the probe to build."""

    name: str
    model: ModelPlan
    system_prompt: str
    tools: list[str]
    servers: list[ServerPlan]
    keys: list[str]
    """To mask in its tools' results, the longest first."""
    tool_environment: dict[str, str]


@dataclass
class ProjectPlan(Message):
    """What a LangGraph server would supply to a graph that is loaded by name."""

    store_file: str
    graph: str = ""
    """Its name in `langgraph.json`, if it was named so."""
    import_folders: list[str] = field(default_factory=list)
    store_index: Json = None


@dataclass
class PastCall(Message):
    """A call of the latest model call before a restart."""

    id: str
    key: str
    tool: str
    args: Json
    outcome: str
    started: bool
    result: str
    native: Json
    refusal: str | None


@dataclass
class History(Message):
    """One agent's messages and state, as its adapter saved them."""

    messages: list[Json] = field(default_factory=list)
    values: dict[str, Json] = field(default_factory=dict)
    calls: list[PastCall] = field(default_factory=list)


@dataclass
class Start(Message):
    """What to run, and what to restore."""

    session: str
    id_prefix: str
    """Begins the id of each call that this process makes, and of none other's."""
    file: str | None
    module: str | None
    attribute: str | None
    args: list[str]
    is_script: bool
    grace: float
    prompt: str | None
    """None if the agent goes on from the questions at which it was parked."""
    turn: str
    last_prompt: str
    """The latest prompt that a person gave."""
    iterations: int
    held: list[str | None]
    """The keys of the interrupts at which it was parked."""
    histories: dict[str, History]
    """By owner: "" for the session's own agent, else a sub-agent's path."""
    noes: list[str]
    """The texts with which a person has said no in this session."""
    unreported_result: str
    """For the model, about a call of which the journal has no record."""
    path_keys: list[str]
    """The arguments that hold paths, in lower case and with no separators."""
    plan: AgentPlan | None = None
    project: ProjectPlan | None = None


# Reports


@dataclass
class Sentence(Message):
    """English with `{placeholders}`, so that it can be translated when it is read."""

    text: str
    values: dict[str, str]


@dataclass
class Tool(Message):
    name: str
    description: str = ""
    trait: Trait = ""


@dataclass
class AgentSeen(Message):
    """An adapter has found an agent, and declares what it covers of it."""

    framework: str
    tools: list[Tool]
    gates_tools: bool
    gates_models: bool
    runs_own_loop: bool


@dataclass
class Text(Message):
    """A piece of a model's reply."""

    model_call: str
    text: str
    reasoning: bool = False


@dataclass
class Usage(Message):
    input: int = 0
    """Cached tokens included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    """Among the output."""
    estimated: bool = False


@dataclass
class ServedBy(Message):
    """Where a request went, as the gate at the API saw it."""

    model: str
    provider: str
    address: str


@dataclass
class ModelDone(Message):
    id: str
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    stop: str = ""
    """Why the reply ended, in the provider's own word."""
    is_empty: bool = False
    """It holds neither text nor a call."""
    served_by: ServedBy | None = None
    first_token: float = 0.0
    """Seconds from the request until the reply began to stream; 0 if it came whole."""


@dataclass
class RequestSent(Message, Generic[Stored]):
    """A request to a model's API, as its difference from the request `base`."""

    id: str
    model_call: str
    url: str
    base: str
    same: list[str]
    changed: dict[str, Stored]
    history: str
    """The field that holds the messages: these spans of those of `base` followed by `added`."""
    spans: list[tuple[int, int]]
    added: list[Stored]


@dataclass
class ProviderCalled(Message):
    """The provider has run one of its own tools."""

    id: str
    turn: str
    agent: str
    parent: str | None
    tool: str
    args: Json
    result: str
    failed: bool


@dataclass
class CallSeen(Message):
    """A new call, or what a hook or a person has since made of one."""

    id: str
    turn: str
    tool: str
    args: Json
    key: str
    agent: str
    parent: str | None
    owner: str | None
    by_code: bool
    earlier_args: list[Json]


@dataclass
class CallSuspended(Message):
    id: str


@dataclass
class Image(Message):
    format: str
    base64: str


@dataclass
class CallDone(Message, Generic[Stored]):
    id: str
    outcome: Outcome
    result: str
    native: Stored
    """The result as the framework holds it, or null where `result` says it all."""
    images: list[Image] = field(default_factory=list)


@dataclass
class Saved(Message, Generic[Stored]):
    """A change to an agent's history: these spans of its old messages, then new ones."""

    owner: str
    keep: list[tuple[int, int]]
    add: list[Stored]
    put: dict[str, Stored]
    drop: list[str]


@dataclass
class LineTyped(Message):
    """What was typed on the terminal for an `AskInput`. None if the program stopped reading."""

    input: str
    line: str | None


@dataclass
class LineRead(Message):
    """A line editor has read this line from a person, inside a turn that goes on."""

    turn: str
    line: str


@dataclass
class TypeLine(Message):
    """Type an answer that came from elsewhere on the terminal, to end the program's read."""

    line: str


@dataclass
class SecretRead(Message):
    """A password, to be masked in whatever the program prints or raises."""

    secret: str


@dataclass
class Notice(Message):
    text: Sentence
    warning: bool = False


@dataclass
class Result(Message):
    answer: str | None


@dataclass
class FrameworkLimitHit(Message):
    """The framework's own limit ended a turn."""

    turn: str
    why: Sentence


@dataclass
class Problem(Message):
    cause: Sentence
    advice: Sentence | None = None
    kind: Literal["agent", "input"] = "agent"


@dataclass
class Raised(Message):
    type: str
    message: str


@dataclass
class Failed(Message):
    chain: list[Raised] = field(default_factory=list)
    """The exception, then what caused it."""
    traceback: str = ""
    place: str = ""
    """The innermost line of the user's own code."""
    in_model_call: bool = False
    problem: Problem | None = None
    """Set where the probe itself knows what to say."""
    ends_run: bool = False
    """Nothing can be guarded any longer, whichever process this is."""


# Asks, each after its replies


@dataclass
class TurnBegun(Message):
    turn: str


@dataclass
class BeginTurn(Ask[TurnBegun]):
    """A script gives an agent a prompt."""

    prompt: str
    within_turn: str = ""
    """Set by the supervisor for a process that works for a turn which is under way."""


@dataclass
class RunModel(Message):
    notes: list[str] = field(default_factory=list)
    """To add to the request."""
    is_last: bool = False
    """It must answer now, and may call no tool but `final_tool`."""
    final_tool: str | None = None
    is_retry: bool = False
    turn: str = ""


@dataclass
class SkipModel(Message):
    text: str
    """Stands for the model's reply."""


ModelVerdict = RunModel | SkipModel


@dataclass
class AskModel(Ask[ModelVerdict]):
    id: str
    turn: str
    model: str
    provider: str
    agent: str = ""
    parent: str | None = None
    owner: str | None = None
    """Whose saved history this adds to, if the agent can be restored."""
    ceiling: int | None = None
    """The iteration at which the framework's own limit would end the turn."""
    echo: bool = False
    """Run alone, the agent would print this reply."""
    aside: bool = False
    """Made outside an agent's loop: the budgets hold for it, but it is no iteration."""
    address: str = ""
    new_prompt: str | None = None
    """It begins a turn, which saves the wait for `BeginTurn`."""
    node: str = ""
    """Of a graph."""


@dataclass
class CallDetails(Message):
    """What a question about a call shows beside its arguments."""

    id: str
    paths: dict[str, list[str]]
    folder: str
    description: str
    schema: dict[str, Json] | None


@dataclass
class RunCall(Message):
    by_person: bool = False
    edit_note: str | None = None
    refusal: str | None = None
    """For the model, if a person has said no to the tool's own question."""


@dataclass
class RefuseCall(Message):
    message: str


@dataclass
class EditCall(Message):
    """Take these arguments, and ask again."""

    args: Json


CallVerdict = RunCall | RefuseCall | EditCall


@dataclass
class AskCall(Ask[CallVerdict]):
    call: CallDetails
    trait: Trait
    parkable: bool
    holds_reply: bool = False
    """It is asked at the model's API, before the program has the reply."""
    only_decide: bool = False
    """A yes starts nothing yet. The probe will ask again."""


@dataclass
class Proposal(Message):
    """A tool and its arguments, of which no call is on record."""

    tool: str
    args: Json
    paths: dict[str, list[str]]
    folder: str
    description: str
    schema: dict[str, Json] | None


@dataclass
class Ruled(Message):
    is_denied: bool
    is_named: bool
    """An ask or deny rule is about this tool by name."""


@dataclass
class AskRules(Ask[Ruled]):
    """What do the rules hold against this call? Nobody is asked, and nothing is recorded."""

    call: Proposal


@dataclass
class OfferVerdict(Message):
    args: Json
    """The tool's settings, perhaps edited. None if it may not be offered."""


@dataclass
class AskOffer(Ask[OfferVerdict]):
    """May the model be offered a tool that its provider runs?"""

    tool: Proposal
    turn: str
    agent: str
    parkable: bool


@dataclass
class Answer(Message):
    call: str | None
    verdict: Literal["allow", "deny", "text"]
    is_no: bool
    value: Json
    standard_value: Json
    """The same, with any word for yes or no as Approve or Deny would send it."""
    refusal: str | None
    """For the model, if the answer was a no."""
    remark: str | None
    """For the model, if the answer was other words and the tool then says nothing."""


@dataclass
class CodeQuestion(Message):
    """What the agent's code wants to know, and what that is about."""

    turn: str = ""
    agent: str = ""
    call: CallDetails | None = None
    within: str | None = None
    name: str | None = None
    reason: Json = None
    gates: bool = False
    """It is asked before the call runs."""
    free_text: bool = False
    choices: tuple[str, ...] = ()
    """The decisions that a review of a call takes."""


@dataclass
class AskInterrupt(Ask[Answer]):
    question: CodeQuestion
    key: str
    parkable: bool
    restored: bool
    """It was asked before a restart."""


@dataclass
class AskInput(Ask[Answer]):
    question: CodeQuestion
    prompt: str
    id: str
    is_secret: bool = False
    on_terminal: bool = False
    """The program reads the line from its terminal meanwhile, and the first answer wins."""


@dataclass
class Echoed(Message):
    pass


@dataclass
class Echo(Ask[Echoed]):
    """Print a model's words, which the record has already, in their place among the output."""

    text: str


@dataclass
class More(Message):
    has_message: bool


@dataclass
class AskMore(Ask[More]):
    """The agent has answered. Did a person say something that it has not heard?"""


# What the supervisor may send at any time


@dataclass
class CutReply(Message):
    """The model's reply repeats itself without end."""

    model_call: str


def _fields_or_repr(value: object) -> object:
    return vars(value) if isinstance(value, Message) else repr(value)


_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, default=_fields_or_repr, skipkeys=True
).encode


def to_json(value: Json) -> str:
    try:
        return _encode(value)
    except ValueError:  # NaN and Infinity are not JSON, so they go as text.
        loose = json.dumps(value, default=_fields_or_repr, skipkeys=True)
        return to_json(json.loads(loose, parse_constant=str))


def encode(number: int, message: Message) -> bytes:
    return to_json([type(message).__name__, number, message]).encode(errors="replace")


def decode(data: bytes) -> tuple[int, Message]:
    """Read a message, for the probe, which trusts it. The supervisor checks each field's type."""
    name, number, fields = json.loads(data)
    return number, from_json(class_named(name), fields)


def class_named(name: str) -> type[Message]:
    found = globals().get(name)
    if not (isinstance(found, type) and issubclass(found, Message)):
        raise ValueError(f"No message is named {name[:60]}")
    return found


def from_json(shape: Any, value: Json) -> Any:
    """A value of the type `shape`, with each message inside it made an instance of its class."""
    inner = typing.get_args(shape)
    if value is None or not _holds_message(shape):
        return value
    if dataclasses.is_dataclass(shape) and isinstance(shape, type):
        shapes = {each.name: each.type for each in dataclasses.fields(shape)}
        return shape(**{name: from_json(shapes[name], each) for name, each in value.items()})
    if typing.get_origin(shape) is list:
        return [from_json(inner[0], each) for each in value]
    if typing.get_origin(shape) is dict:
        return {name: from_json(inner[1], each) for name, each in value.items()}
    return from_json(inner[0], value)  # An optional one.


@functools.cache
def _holds_message(shape: Any) -> bool:
    return dataclasses.is_dataclass(shape) or any(map(_holds_message, typing.get_args(shape)))
