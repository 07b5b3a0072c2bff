"""What the fold makes of a journal. Only the fold changes these objects."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal

from mihari.session import records as r
from mihari.session.answers import AskedQuestion, Caller, PastAnswers, Request
from mihari.session.context_changes import ContextChange
from mihari.session.model_log import ModelCall, ModelLog
from mihari.session.options import AgentRef, Options
from mihari.session.question import Approval, Question
from mihari.session.spending import Spending
from mihari.words import Words

Tally = dict[r.Outcome | Literal["after_no", "by_code"], dict[str, int]]
"""How many calls of each tool had each outcome.

`by_code` has those that code answered in place of the tool; `after_no`, those that ran after a no.
"""


@dataclass(slots=True, eq=False)
class Turn:
    """All that the agent does for one prompt, with its own count of iterations."""

    id: str
    text: str
    iterations: int = 0
    extra: int = 0
    """Iterations granted beyond the limit."""
    ceiling: int | None = None
    halt: r.Halted | None = None
    had_last_call: bool = False
    guidance: dict[str, str] = field(default_factory=dict)
    """What the loop guard has yet to tell each agent."""


@dataclass(slots=True, eq=False)
class Call:
    id: str
    turn: str
    tool: str
    args: Any
    key: str
    agent: str
    parent: str | None
    owner: str | None
    depth: int
    iteration: int
    at: float
    cost_so_far: float
    by_code: bool = False
    by_provider: bool = False
    earlier_args: tuple[Any, ...] = ()
    outcome: r.Outcome = "pending"
    running_since: float | None = None
    has_started: bool = False
    seconds: float = 0.0
    by: Words | None = None
    """Who or what allowed or refused it."""
    original_args: Any = None
    """Set if a person edited the arguments."""
    asked_questions: tuple[AskedQuestion, ...] = ()
    end: r.CallEnded | None = None
    result: str = ""
    repeat: int = 0
    related: tuple[str, ...] = ()
    earlier_result: str | None = None
    """Set if this is the code's retry of a call that ran."""

    @property
    def request(self) -> Request:
        return Request(Caller(self.parent, self.agent), self.key, self.tool)

    @property
    def ran_after_no(self) -> bool:
        """The tool asked a question of its own, the person denied it, and the tool went on."""
        own = (each for each in self.asked_questions if each.is_from_tool)
        is_denied = any(each.answer and each.answer.verdict == "deny" for each in own)
        return is_denied and self.outcome in ("ok", "error")

    @property
    def reads_as_failure(self) -> bool:
        return self.outcome == "ok" and self.end is not None and self.end.reads_as_failure

    def is_like(self, other: "Call") -> bool:
        return (self.tool, self.args) == (other.tool, other.args)


@dataclass(slots=True, eq=False)
class Speech:
    """A run of a model's text or reasoning."""

    agent: str
    depth: int
    iteration: int
    reasoning: bool
    at: float
    parts: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.parts)


@dataclass(slots=True, eq=False)
class Ending:
    """How a run ended, with what the record says of its calls."""

    record: r.RunEnded
    tally: Tally
    cut_off: tuple[str, ...]
    """The tools that were running."""
    reply_cut_off: bool
    unsaid_answer: str = ""
    """The answer, unless the model has just said it: code or a tool may have made it."""


@dataclass(slots=True, frozen=True)
class Banner:
    why: Words
    tool: str
    first: str
    """The id of the first call that belongs to it."""
    step: int
    """1: calls repeat. 2: the agent was told. 3: halted."""


Row = (
    r.Prompted
    | r.Told
    | Speech
    | Call
    | AskedQuestion
    | r.Alarmed
    | r.Recovered
    | r.Halted
    | r.Paused
    | r.Output
    | r.Notice
    | ContextChange
    | Ending
)


@dataclass(slots=True)
class Coverage:
    """What Mihari can promise of the latest run, from what its connection and adapters declare."""

    gates_tools: bool = False
    may_miss_calls: bool = False
    """A request offered no tools, so the program may read calls out of the reply's text."""
    gates_models: bool = False
    """Limits and budgets hold, and the model can be told things."""
    restorable: bool = True
    """Mihari drives the agent, so it can be parked. If not, each run starts from its top."""
    stop_is_certain: bool = True
    has_unseen_process: bool = False

    @property
    def sees_agent(self) -> bool:
        return self.gates_tools or self.gates_models


UNKNOWN_AGENT = AgentRef(spec="", name="?", python="", folder="")


@dataclass(slots=True, eq=False)
class Session:
    id: str
    rows: list[Row] | None = None
    """The timeline: rows are only appended, and change in place. None keeps memory flat."""
    header: r.Header | None = None
    agent: AgentRef = UNKNOWN_AGENT
    options: Options = field(default_factory=Options)
    title: str = ""
    prompt: str = ""
    """The first prompt."""
    last_prompt: str = ""
    """The latest prompt that a person gave."""
    coverage: Coverage = field(default_factory=Coverage)
    tools: dict[str, r.ToolInfo] = field(default_factory=dict)
    created: float = 0.0
    updated: float = 0.0
    damaged: bool = False
    keys_seen: set[str] = field(default_factory=set)

    live: bool = False
    runs: int = 0
    run: r.RunStarted | None = None
    paused: bool = False
    ending: r.RunEnded | None = None

    turn: Turn = field(default_factory=lambda: Turn("", ""))
    """The latest turn, which the gauge shows."""
    turns: dict[str, Turn] = field(default_factory=dict)
    prompt_delivered: bool = True
    unheard: list[str] = field(default_factory=list)
    model_calls: dict[str, ModelCall] = field(default_factory=dict)
    """Those under way."""
    model_log: ModelLog | None = None
    """All of them, if the session was made with `rows`."""
    model: str = ""
    """That of its own agent's latest call."""
    context: r.ModelEnded | None = None
    """The end of that call, which tells how full the context was."""
    last_speech: Speech | None = None
    last_line: str | None = None
    """What a person has just typed to a chat, and the timeline shows already."""
    recent_calls: deque[Call] = field(default_factory=lambda: deque(maxlen=3))
    """The last few that have ended."""
    calls: dict[str, Call] = field(default_factory=dict)
    """Calls that have not ended."""
    past: PastAnswers = field(default_factory=PastAnswers)
    asked_questions: dict[str, AskedQuestion] = field(default_factory=dict)
    """Questions that are open, or whose answer has not been used yet."""
    asked: int = 0
    trusted: set[tuple[str | None, str | None]] = field(default_factory=set)
    """Pairs of an interrupt's name and a tool."""
    trusted_tools: set[str | None] = field(default_factory=set)
    """Those for which the agent's own hook took a "t"."""
    offers: list[AskedQuestion] = field(default_factory=list)
    """What a person has decided about tools that the provider runs."""
    tally: Tally = field(default_factory=dict)
    banner: Banner | None = None
    halt: r.Halted | None = None

    spending: Spending = field(default_factory=Spending)
    seconds: float = 0.0
    """Working time up to the latest record."""

    def __post_init__(self) -> None:
        self.model_log = None if self.rows is None else ModelLog()

    def add_row(self, row: Row) -> None:
        if self.rows is not None:
            self.rows.append(row)

    def turn_for(self, turn_id: str) -> Turn:
        return self.turns.get(turn_id, self.turn)

    def depth_in(self, parent: str | None, agent: str) -> int:
        """How deeply a row is nested. A node of a Swarm or a Graph is, though it is in no call."""
        return self.calls[parent].depth + 1 if parent in self.calls else int(bool(agent))

    @property
    def questions(self) -> list[Question]:
        return [asking.question for asking in self.asked_questions.values() if asking.is_open]

    @property
    def chat_turn(self) -> Question | None:
        """The plain `input` that waits for a line, if one does."""
        return next((each for each in self.questions if each.is_chat_turn), None)

    @property
    def status(self) -> r.Status:
        if self.questions:
            return "waiting"
        if self.live:
            return "paused" if self.paused else "running"
        if self.ending is None:
            return "failed"
        return "stopped" if self.ending.status == "waiting" else self.ending.status

    @property
    def reason(self) -> r.Reason | None:
        if self.status not in ("halted", "failed"):
            return None
        return self.ending.reason if self.ending else "error"

    @property
    def answer(self) -> str | None:
        return self.ending.answer if self.ending else None

    @property
    def unsupervised(self) -> bool:
        """A script ran to its end, and no agent was seen in it."""
        return self.status == "done" and not (self.coverage.restorable or self.coverage.sees_agent)

    def allowance(self, turn: Turn) -> int:
        """Mihari's own limit on a turn's iterations."""
        return self.options.max_iterations + turn.extra

    @property
    def limit(self) -> int:
        """What the gauge counts up to: the nearer of Mihari's limit and the framework's."""
        allowance = self.allowance(self.turn)
        return min(allowance, self.turn.ceiling or allowance)

    @property
    def working(self) -> bool:
        """Whether the clock runs. It doesn't while nothing but a person is awaited."""
        held = self.paused or (self.asked_questions and self.questions)
        return self.live and bool(not held or self._awaits_model() or self.busy_calls())

    def _awaits_model(self) -> bool:
        """An adapter's model call stays open while the gate at the API holds it for a question."""
        held = (isinstance(q, Approval) and (q.is_offer or q.holds_reply) for q in self.questions)
        return bool(self.model_calls) and not any(held)

    def working_time(self, now: float) -> float:
        return self.seconds + (max(0.0, now - self.updated) if self.working else 0.0)

    def lineage(self, call_id: str | None) -> list[str]:
        """A call that has not ended, and the calls that it runs inside."""
        chain: list[str] = []
        while call_id in self.calls and call_id not in chain:
            chain.append(call_id)
            call_id = self.calls[call_id].parent
        return chain

    def busy_calls(self) -> list[Call]:
        """Running calls, but for those that only wait for an answer somewhere inside."""
        waiting = {call for question in self.questions for call in self.lineage(question.within)}
        return [
            call
            for call in self.calls.values()
            if call.running_since is not None and call.id not in waiting
        ]

    @property
    def parkable(self) -> bool:
        """Whether its processes could end now with nothing lost."""
        questions = self.questions
        return bool(questions) and all(q.parkable for q in questions) and not self.busy_calls()
