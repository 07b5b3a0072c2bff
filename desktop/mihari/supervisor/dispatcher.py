"""The supervisor's side of the wire: recording what the probe reports, and answering its asks."""

from collections.abc import Callable
from typing import Any

from mihari.guard.final_replies import flaw_of_answer
from mihari.guard.spelling import misspelt_tools
from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.session.question import END_OF_INPUT
from mihari.session.writer import Writer
from mihari.supervisor import children, problems, recording, to_model
from mihari.supervisor.call_gate import CallGate
from mihari.supervisor.connection import Child, Left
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
        self.questions = QuestionBroker(writer)
        self.loops = LoopWatch(writer)
        self.models = ModelGate(writer, self.questions, budget, end_run)
        self._judge = Judge(writer.folder, self._session)
        self._calls = CallGate(writer, self.questions, self.loops, self._judge)
        self._offers = OfferGate(writer, self.questions, self._judge)
        self._waiting: dict[int, p.Ask[Any]] = {}
        self._closed = False
        self._turns_begun = 0
        self._answer: str | None = None
        self._answer_flaw: Words | None = None
        """What is wrong with the first of a script's answers that can't stand."""
        self._problem: r.Problem | None = None
        self._child_problem: r.Problem | None = None
        """It counts only if the whole program then fails."""
        self._last_errors = ""
        self.finished = False
        """An agent that Mihari drives has given its answer, and is about to exit."""

    def receive(self, number: int, message: p.Message, child: Child | None = None) -> None:
        if child and not children.put_in_place(message, child, self._session):
            return
        match message:
            case p.Ask():
                self._child_problem = None  # The program has gone on.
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
                self._take_failure(message, child)
            case p.LineRead(turn, line):
                self._take_as_prompt(turn, line)
            case p.LineTyped():
                self.questions.take_typed(message)
                self.reconsider()
            case _:
                self._record(message)

    def record_output(self, record: r.Output | r.Notice) -> None:
        self._writer.append(record)
        if isinstance(record, r.Output) and record.stderr:
            self._last_errors = (self._last_errors + record.text)[-_OUTPUT_KEPT_FOR_ERRORS:]
        elif isinstance(record, r.Output):
            self.questions.remember_printed(record.text)

    def forget(self, left: Left) -> None:
        """Close what a child had under way when it exited."""
        if self._closed:
            return
        for number in left.asks:
            self._waiting.pop(number, None)
            self.questions.withdraw_for(number, say("The process that asked has ended."))
        prefix, session = left.child.id_prefix, self._session
        for id in [id for id in self.models.under_way if id.startswith(prefix)]:
            self.models.finish(p.ModelDone(id))
        for call in [call for id, call in session.calls.items() if id.startswith(prefix)]:
            outcome: p.Outcome = "unknown" if call.has_started else "cancelled"
            self._calls.finish(p.CallDone(call.id, outcome, call.result, r.NOT_NATIVE))
        self.reconsider()

    def _take_failure(self, failed: p.Failed, child: Child | None) -> None:
        problem = problems.explain(failed, self._session.agent)
        if child and not failed.ends_run:
            self._child_problem = problem
            return
        self._problem = problem
        if child:
            self._end_run()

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
        if self.models.awaits_budget:
            self.check_budgets()
        waiting, self._waiting = self._waiting, {}
        for number, ask in waiting.items():
            self._consider(number, ask)

    def check_budgets(self) -> None:
        if not self._closed:
            self.questions.ask_for(0)
            self.models.is_out_of_budget()

    def close(self) -> None:
        """Leave every ask unanswered from now on, so that nothing more starts."""
        self._closed = True

    def _consider(self, number: int, ask: p.Ask[Any]) -> None:
        if self._closed:
            return
        self.questions.ask_for(number)
        if reply := self._reply_to(number, ask):
            self.questions.forget(number)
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
                return None if self.models.awaits_budget else self._calls.decide(ask)
            case p.AskRules(call):
                return self._judge.against(call)
            case p.AskOffer():
                return self._offers.decide(ask)
            case p.AskInterrupt() | p.AskInput():
                answer = self.questions.answer_for(number, ask)
                if answer and answer.verdict == "text" and not answer.call:
                    self._take_as_prompt(ask.question.turn, answer.value)
                return answer
            case p.BeginTurn(prompt, within_turn):
                return p.TurnBegun(within_turn or self._begin_turn(prompt))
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

    def _take_as_prompt(self, turn_id: str, line: object) -> None:
        """A line that is typed to a chat inside one graph starts the count and the guard afresh."""
        turn = self._session.turns.get(turn_id)
        if turn and turn.iterations and isinstance(line, str) and line != END_OF_INPUT:
            self._writer.append(r.Prompted(turn.id, line, by="line"))
            self.loops.forget(turn.id)

    def ending(self, exit_status: int) -> r.RunEnded:
        """How the run went, given that the agent has exited with this status."""
        session, is_driven = self._session, self._session.coverage.restorable
        answer = self._calls.final_answer or self._answer
        if session.halt:
            return r.RunEnded("halted", session.halt.reason, answer, session.halt.why)
        if self._problem:
            return r.RunEnded("failed", "error", problem=self._problem)
        if not (self.finished if is_driven else exit_status == 0):
            chose_to = not is_driven and 0 < exit_status <= 128
            problem = self._child_problem if chose_to else None
            problem = problem or problems.explain_exit(exit_status, self._last_errors)
            return r.RunEnded("failed", "error" if chose_to else "crash", problem=problem)
        if not self._calls.final_answer and (flaw := self.models.flaw or self._answer_flaw):
            return r.RunEnded("halted", "answer", answer, flaw)
        return r.RunEnded("done", answer=answer, why=self._caveat())

    def _caveat(self) -> Words | None:
        if not self._session.coverage.sees_agent:
            return say("No agent was seen in this program, so it ran unsupervised.")
        if not self._session.coverage.gates_models:
            return say(
                "Budgets were not enforced, since Mihari can't see this agent's model calls."
            )
        if self._session.unheard:
            return say("The run ended before the model had heard your message.")
        return None
