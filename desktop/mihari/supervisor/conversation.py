"""The supervisor's side of the wire: recording what the probe reports, and answering its asks."""

from collections.abc import Callable

from mihari.guard.final_replies import flaw_of_answer
from mihari.guard.spelling import misspelt_tools
from mihari.session import records as r
from mihari.session.writer import Writer
from mihari.supervisor import messages as m
from mihari.supervisor import problems, to_model
from mihari.supervisor.call_gate import CallGate
from mihari.supervisor.desk import Desk
from mihari.supervisor.loops import LoopWatch
from mihari.supervisor.model_gate import ModelGate
from mihari.words import Words, say

_OUTPUT_KEPT_FOR_ERRORS = 4000


class Conversation:
    def __init__(
        self, writer: Writer, send: Callable[[m.Response], None], give_up: Callable[[], None]
    ) -> None:
        self._writer = writer
        self._session = writer.session
        self._send = send
        self._give_up = give_up
        self._desk = Desk(writer)
        self.loops = LoopWatch(writer)
        self.models = ModelGate(writer, self._desk, give_up)
        self._calls = CallGate(writer, self._desk, self.loops)
        self._waiting: list[m.AnyAsk] = []
        self._closed = False
        self._tasks_begun = 0
        self._answer: str | None = None
        self._unusable: Words | None = None
        """What is wrong with the first of a script's answers that can't stand."""
        self._failure: m.Failed | None = None
        self._last_errors = ""
        self.finished = False
        """An agent loaded by name has given its answer, and is on its way out."""

    def hear(self, message: m.Message) -> None:
        match message:
            case r.Text():
                self._writer.append(message)
                if self.models.must_cut(message):
                    self._send({"cut": message.model})
            case r.Loaded():
                known = set(self._session.tools)
                self._writer.append(message)
                for doubt in misspelt_tools(self._session.options, known, set(self._session.tools)):
                    self._writer.append(r.Notice(doubt, warning=True))
            case m.Ask():
                self._consider(message)
            case m.ModelDone():
                self.models.finish(message)
            case m.CallDone(outcome="ok" | "error") if self._closed:
                # The keeper may have ended what the tool was waiting for, such as a command.
                told = to_model.overtaken(message.result)
                self._calls.finish(m.CallDone(message.id, "unknown", told))
            case m.CallDone():
                self._finish_call(message)
            case m.Result(answer):
                self._answer = answer
                self._unusable = self._unusable or flaw_of_answer(answer or "")
            case m.CeilingHit(task, why):
                self._writer.append(r.Halted(task, "iterations", why))
            case m.Failed():
                self._failure = message
            case r.Output(text, stderr=True):
                self._last_errors = (self._last_errors + text)[-_OUTPUT_KEPT_FOR_ERRORS:]
                self._writer.append(message)
            case _:
                self._writer.append(message)

    def _finish_call(self, done: m.CallDone) -> None:
        slipped = self._calls.has_slipped_by(done) and self._session.calls[done.id].tool
        self._calls.finish(done)
        if slipped:
            self._failure = m.Failed(problem=problems.explain_ungated(slipped))
            self._give_up()
        self.reconsider()

    @property
    def is_held_up(self) -> bool:
        return bool(self._waiting)

    def reconsider(self) -> None:
        """Something has changed, so what had to wait may now go on."""
        waiting, self._waiting = self._waiting, []
        for ask in waiting:
            self._consider(ask)

    def close(self) -> None:
        """Leave every ask unanswered from now on, so that nothing more starts."""
        self._closed = True

    def _consider(self, ask: m.AnyAsk) -> None:
        if self._closed:
            return
        response = self._respond(ask)
        if response is None:
            self._waiting.append(ask)
        else:
            self._send({"n": ask.n, **response})

    def _respond(self, ask: m.AnyAsk) -> m.Response | None:
        match ask:
            case m.AskModel():
                return self.models.decide(ask, self._calls.final_answer)
            case m.AskCall():
                return self._calls.decide(ask)
            case m.AskPerson():
                return self._desk.for_code(ask)
            case m.AskTask():
                return {"task": self._begin_task(ask.text)}
            case m.AskMore():
                self.finished = not self._session.unheard or bool(self._session.task.halt)
                return {"more": not self.finished}

    def _begin_task(self, text: str) -> str:
        self._tasks_begun += 1
        self._calls.final_answer = None
        task = self._session.task
        handed_on = task.id == f"t{self._session.runs}" and task.text == text
        if not (self._tasks_begun == 1 and handed_on):
            id = f"t{self._session.runs}.{self._tasks_begun}"
            self._writer.append(r.Prompted(id, text, by="script"))
        return self._session.task.id

    def ending(self, exit_status: int) -> r.RunEnded:
        """How the run went, given that the agent has exited with this status."""
        session = self._session
        answer = self._calls.final_answer or self._answer
        if session.halt:
            return r.RunEnded("halted", session.halt.reason, answer, session.halt.why)
        if self._failure:
            problem = problems.explain(self._failure, session.agent)
            return r.RunEnded("failed", "error", problem=problem)
        if not (exit_status == 0 if session.script else self.finished):
            problem = problems.explain_exit(exit_status, self._last_errors)
            chose_to = session.script and 0 < exit_status <= 128
            return r.RunEnded("failed", "error" if chose_to else "crash", problem=problem)
        if not self._calls.final_answer and (flaw := self.models.flaw or self._unusable):
            return r.RunEnded("halted", "answer", answer, flaw)
        return r.RunEnded("done", answer=answer, why=self._caveat())

    def _caveat(self) -> Words | None:
        if not self._session.seen_agent:
            return say("No agent was seen in this program, so it ran unsupervised.")
        if self._session.unheard:
            return say("The run ended before the model had heard your message.")
        return None
