"""Questions with their answers, and what those still mean when the agent makes a call again."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mihari.session import records as r
from mihari.session.negation import opens_with_no
from mihari.session.question import CodeQuestion, Question
from mihari.words import Words

_RESULTS_KEPT = 200


@dataclass(slots=True, eq=False)
class AskedQuestion:
    """A question and what became of it."""

    question: Question
    at: float
    answer: r.Answered | None = None
    withdrawn: Words | None = None

    @property
    def is_open(self) -> bool:
        return self.answer is None and self.withdrawn is None

    @property
    def is_no(self) -> bool:
        """Deny, or typed text that opens with a no."""
        answer = self.answer
        if answer and answer.verdict == "text":
            return isinstance(answer.value, str) and opens_with_no(answer.value)
        return answer is not None and answer.verdict == "deny"

    @property
    def is_from_hook(self) -> bool:
        """The agent's code asked about a call before it could run."""
        return isinstance(self.question, CodeQuestion) and self.question.gates

    @property
    def is_from_tool(self) -> bool:
        """A tool asked it after it had started."""
        question = self.question
        return isinstance(question, CodeQuestion) and bool(question.call) and not question.gates


class Caller(NamedTuple):
    """One agent at work."""

    parent: str | None
    """The call inside which it runs."""
    agent: str


class Request(NamedTuple):
    """What a model asked for. Code that retries it makes a new call for the same request."""

    caller: Caller
    key: str
    tool: str


class PastAnswer(NamedTuple):
    request: Request
    """With no key or tool, if the question was about no call."""
    asked: AskedQuestion
    answer: r.Answered


class Edit(NamedTuple):
    original: Any
    edited: Any


@dataclass(slots=True)
class PastAnswers:
    """What a person has answered, and what has run, since each agent's latest model call."""

    _answers: list[PastAnswer] = field(default_factory=list)
    _results: dict[Request, str] = field(default_factory=dict)
    noes: set[str] = field(default_factory=set)
    """Each text that the agent's code has been given as a no, in the whole session."""

    def add_answer(self, answer: PastAnswer) -> None:
        self._answers.append(answer)
        if isinstance(answer.asked.question, CodeQuestion) and answer.asked.is_no:
            value = answer.answer.value
            self.noes.add(value if isinstance(value, str) else "n")

    def add_result(self, request: Request, result: str) -> None:
        self._results[request] = result
        if len(self._results) > _RESULTS_KEPT:
            del self._results[next(iter(self._results))]

    def forget(self, caller: Caller) -> None:
        """Drop an agent's answers at its next model call, since a provider may reuse its ids."""
        self._answers = [each for each in self._answers if each.request.caller != caller]
        self._results = {k: result for k, result in self._results.items() if k.caller != caller}

    def about(self, request: Request, *, but_call: str = "") -> list[AskedQuestion]:
        """The answered questions about any call for this request, the latest first."""
        same = (each.asked for each in reversed(self._answers) if each.request == request)
        return [each for each in same if request.key and each.question.call != but_call]

    def result_of(self, request: Request) -> str | None:
        """The result of the latest call for this request that ran."""
        return self._results.get(request) if request.key else None

    def edit_of(self, request: Request, *, but_call: str) -> Edit | None:
        """The arguments that the model gave, and what a person last made of them."""
        edits = [
            Edit(each.question.args, each.answer.args)
            for each in self.about(request, but_call=but_call)
            if each.answer and each.answer.args is not None
        ]
        return Edit(edits[-1].original, edits[0].edited) if edits else None

    def objects_to(self, tool: str, args: Any) -> bool:
        """Whether the person's latest word on this very call, under any id, was Deny or an edit."""
        for _, asked, answer in reversed(self._answers):
            if asked.question.kind == "approval" and asked.question.tool == tool:
                approved = asked.question.args if answer.args is None else answer.args
                if answer.verdict == "allow" and approved == args:
                    return False
                if asked.question.args == args:
                    return True
        return False

    def about_no_call(self, caller: Caller) -> list[AskedQuestion]:
        """The answered questions of this agent's code that were about no one call."""
        return [
            asked
            for request, asked, _ in self._answers
            if request.caller == caller
            and isinstance(asked.question, CodeQuestion)
            and asked.question.call is None
        ]
