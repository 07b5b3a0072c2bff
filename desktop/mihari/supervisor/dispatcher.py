"""The supervisor's side of the wire: recording what the probe reports, and answering its asks."""

from collections.abc import Callable
from typing import Any

from mihari.guard.final_replies import flaw_of_answer
from mihari.guard.spelling import misspelt_tools
from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.session.writer import Writer
from mihari.supervisor import problems, recording, to_model
from mihari.supervisor.call_gate import CallGate
from mihari.supervisor.judge import Judge
from mihari.supervisor.loops import LoopWatch
from mihari.supervisor.model_gate import ModelGate, SharedBudget
from mihari.supervisor.offer_gate import OfferGate
from mihari.supervisor.question_broker import QuestionBroker
from mihari.words import Words, say

_OUTPUT_KEPT_FOR_ERRORS = 4000


class Dispatcher:
    """Handles the probe's messages. An ask that must wait is decided again at each change."""

    def __init__(
        self,
        writer: Writer,
        budget: SharedBudget | None,
        send: Callable[[int, p.Message], None],
        end_run: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._session = writer.session
        self._send = send
        self._end_run = end_run
        self._questions = QuestionBroker(writer)
        self.loops = LoopWatch(writer)
        self.models = ModelGate(writer, self._questions, budget, end_run)
        self._judge = Judge(writer.folder, self._session)
        self._calls = CallGate(writer, self._questions, self.loops, self._judge)
        self._offers = OfferGate(writer, self._questions, self._judge)
        self._waiting: dict[int, p.Ask[Any]] = {}
        self._closed = False
        self._turns_begun = 0
        self._answer: str | None = None
        self._answer_flaw: Words | None = None
        """What is wrong with the first of a script's answers that can't stand."""
        self._problem: r.Problem | None = None
        self._last_errors = ""
        self.finished = False
        """An agent that Mihari drives has given its answer, and is about to exit."""

    def receive(self, number: int, message: p.Message) -> None:
        match message:
            case p.Ask():
                self._consider(number, message)
            case p.ModelDone():
                self.models.finish(message)
            case p.CallDone():
                self._finish_call(message)
            case p.ProviderCalled():
                for record in recording.provider_call(message):
                    self._writer.append(record)
            case p.Result(answer):
                self._answer = answer
                self._answer_flaw = self._answer_flaw or self._flaw_of(answer or "")
            case p.Failed():
                self._problem = problems.explain(message, self._session.agent)
            case _:
                self._record(message)

    def _flaw_of(self, answer: str) -> Words | None:
        """Judge an answer only if it is the model's own text, and not, say, a graph's state."""
        said = self._session.last_speech
        is_the_models = said is not None and answer.strip().endswith(said.text.strip())
        # A program that offers no tools may well read calls out of the text itself.
        is_judged = is_the_models and not self._session.coverage.may_miss_calls
        return flaw_of_answer(answer, self._session.tools) if is_judged else None

    def _record(self, report: p.Message) -> None:
        tools_before = set(self._session.tools) if isinstance(report, p.AgentSeen) else set()
        self._writer.append(recording.record_of(report))
        match report:
            case p.Text() if self.models.must_cut(report):
                self._send(0, p.CutReply(report.model_call))
            case p.AgentSeen():
                tools = set(self._session.tools)
                for warning in misspelt_tools(self._session.options, tools_before, tools):
                    self._writer.append(r.Notice(warning, warning=True))
            case p.Output(text, stderr=True):
                self._last_errors = (self._last_errors + text)[-_OUTPUT_KEPT_FOR_ERRORS:]

    def _finish_call(self, done: p.CallDone[Any]) -> None:
        if self._closed and done.outcome in ("ok", "error"):
            # The keeper may have ended what the tool was waiting for, such as a command.
            done = p.CallDone(done.id, "unknown", to_model.overtaken(done.result), r.NOT_NATIVE)
        call = self._session.calls.get(done.id)
        ungated = self._calls.bypassed_gate(done) and call and call.tool
        self._calls.finish(done)
        if ungated:
            self._problem = problems.explain_ungated(ungated)
            self._end_run()
        elif self._session.halt and call and not (call.iteration or call.by_code):
            self._end_run()  # Its model can't be told to wrap up.
        self.reconsider()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def reconsider(self) -> None:
        """Decide every waiting ask again, after an answer or any other change."""
        waiting, self._waiting = self._waiting, {}
        for number, ask in waiting.items():
            self._consider(number, ask)

    def close(self) -> None:
        """Leave every ask unanswered from now on, so that nothing more starts."""
        self._closed = True

    def _consider(self, number: int, ask: p.Ask[Any]) -> None:
        if self._closed:
            return
        if reply := self._reply_to(number, ask):
            self._send(number, reply)
        else:
            self._waiting[number] = ask

    def _reply_to(self, number: int, ask: p.Ask[Any]) -> p.Message | None:
        match ask:
            case p.AskModel():
                if ask.new_prompt is not None:
                    ask.turn, ask.new_prompt = self._begin_turn(ask.new_prompt), None
                return self.models.decide(ask, self._calls.final_answer)
            case p.AskCall():
                return self._calls.decide(ask)
            case p.AskRules(call):
                return self._judge.against(call)
            case p.AskOffer():
                return self._offers.decide(ask)
            case p.AskInterrupt() | p.AskInput():
                return self._questions.answer_for(number, ask)
            case p.BeginTurn(prompt):
                return p.TurnBegun(self._begin_turn(prompt))
            case p.AskMore():
                self.finished = not self._session.unheard or bool(self._session.turn.halt)
                return p.More(has_message=not self.finished)
        raise TypeError(f"The probe may not ask {type(ask).__name__}.")

    def _begin_turn(self, prompt: str) -> str:
        """Begin a script's turn. One that only hands on the person's prompt is no second turn."""
        self._turns_begun += 1
        self._calls.final_answer = None
        turn = self._session.turn
        is_handed_on = turn.id == f"t{self._session.runs}" and turn.text == prompt
        if not (self._turns_begun == 1 and is_handed_on):
            id = f"t{self._session.runs}.{self._turns_begun}"
            self._writer.append(r.Prompted(id, prompt, by="script"))
        return self._session.turn.id

    def ending(self, exit_status: int) -> r.RunEnded:
        """How the run went, given that the agent has exited with this status."""
        session, is_driven = self._session, self._session.coverage.restorable
        answer = self._calls.final_answer or self._answer
        if session.halt:
            return r.RunEnded("halted", session.halt.reason, answer, session.halt.why)
        if self._problem:
            return r.RunEnded("failed", "error", problem=self._problem)
        if not (self.finished if is_driven else exit_status == 0):
            problem = problems.explain_exit(exit_status, self._last_errors)
            chose_to = not is_driven and 0 < exit_status <= 128
            return r.RunEnded("failed", "error" if chose_to else "crash", problem=problem)
        if not self._calls.final_answer and (flaw := self.models.flaw or self._answer_flaw):
            return r.RunEnded("halted", "answer", answer, flaw)
        return r.RunEnded("done", answer=answer, why=self._caveat())

    def _caveat(self) -> Words | None:
        if not self._session.coverage.sees_agent:
            return say("No agent was seen in this program, so it ran unsupervised.")
        if not self._session.coverage.gates_models:
            return say("No budget held, as Mihari can't see this agent's model calls.")
        if self._session.unheard:
            return say("The run ended before the model had heard your message.")
        return None
