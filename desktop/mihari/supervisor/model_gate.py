"""Whether a model call may be made, what it is told first, and what it cost."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from mihari.guard import budgets
from mihari.guard.loops import StreamWatch
from mihari.session import records as r
from mihari.session.state import Task
from mihari.session.writer import Writer
from mihari.supervisor import prices, to_model
from mihari.supervisor.batch.purse import Purse
from mihari.supervisor.desk import Desk
from mihari.supervisor.messages import AskModel, ModelDone, Response
from mihari.words import say

_REFUSALS_BEFORE_GIVING_UP = 100


@dataclass
class _Stream:
    ask: AskModel
    watch: StreamWatch = field(default_factory=StreamWatch)
    characters: int = 0
    cut: bool = False


class ModelGate:
    def __init__(self, writer: Writer, desk: Desk, give_up: Callable[[], None]) -> None:
        """`give_up` ends the run, once a halt is on record."""
        self._writer = writer
        self._session = writer.session
        self._desk = desk
        self._give_up = give_up
        self._streams: dict[str, _Stream] = {}
        self._heard_by: dict[str, int] = {}
        self._refusals = 0
        self._purse = Purse(writer.folder, writer.session)

    def decide(self, ask: AskModel, final_answer: str | None) -> Response | None:
        """None while it must wait."""
        if self._session.paused or self.halt_if_spent():
            return None
        if ask.aside:
            self._follow(ask)
            return {"go": True}
        task = self._session.task_for(ask.start.task)
        if not task.halt and not self._is_within_limit(task, ask):
            return None
        # A halted task has one last call, and it goes to the agent that owes the answer.
        if task.halt and (task.had_last_call or ask.start.parent):
            self._refusals += 1
            if self._refusals > _REFUSALS_BEFORE_GIVING_UP:
                self._give_up()
            return {"go": False, "text": final_answer or f"{to_model.OVER} {task.halt.why.english}"}
        self._refusals = 0
        return self._start(task, ask)

    def halt_if_spent(self) -> bool:
        if spent := budgets.spent(self._session, time.time()) or self._purse.spent():
            self._writer.append(r.Halted(self._session.task.id, *spent))
            self._give_up()
        return spent is not None

    def _is_within_limit(self, task: Task, ask: AskModel) -> bool:
        """False while a person is being asked. At the limit, the task may end up halted."""
        asking = self._desk.find(lambda q: q.kind == "limit" and q.task == task.id)
        allowance = self._session.allowance(task)
        if task.iterations < allowance:
            if asking and asking.is_open:
                self._desk.withdraw(asking, say("The limit was raised."))
            return True
        why = say("The iteration limit of {count} is reached.", count=allowance)
        if asking is None and self._session.run and self._session.run.attended:
            asking = self._desk.put(
                "limit",
                why,
                task=task.id,
                agent=ask.start.agent,
                within=ask.start.parent,
                more=self._session.options.max_iterations,
                parkable=ask.parkable,
            )
        if asking and asking.is_open:
            return False
        self._writer.append(r.Halted(task.id, "iterations", why))
        return True

    def _start(self, task: Task, ask: AskModel) -> Response:
        start = ask.start
        final_tool = self._session.options.final_tool
        notes = self._unheard_by(start.parent)
        if task.halt:
            notes.append(to_model.through_tool(final_tool) if final_tool else to_model.LAST_CALL)
        elif guidance := task.guidance.get(start.agent):
            notes.append(guidance)
        self._writer.append(msgspec.structs.replace(start, last=bool(task.halt)))
        self._desk.overhear(start.agent, None)
        self._follow(ask)
        return {"go": True, "notes": notes, "last": bool(task.halt), "keep": final_tool}

    def _follow(self, ask: AskModel) -> None:
        self._streams[ask.start.id] = _Stream(ask)
        if prices.has_price_list(ask.start.model, ask.provider):
            prices.load_in_background()

    def _unheard_by(self, parent: str | None) -> list[str]:
        """A message reaches the very next model call, and the session's own agent in any case."""
        unheard = self._session.unheard
        if parent is None or not unheard:
            self._heard_by.clear()
            return list(unheard)
        heard, self._heard_by[parent] = self._heard_by.get(parent, 0), len(unheard)
        return unheard[heard:]

    def must_cut(self, text: r.Text) -> bool:
        """Follow a reply as it streams. True, once, if it repeats without end."""
        stream = self._streams.get(text.model)
        if stream is None or stream.cut:
            return False
        stream.characters += len(text.text)
        if not text.reasoning:
            self._desk.overhear(stream.ask.start.agent, text.text)
        stream.cut = stream.watch.feed(text.text)
        if stream.cut:
            why = say("The model's reply repeated itself without end, and was cut off.")
            self._writer.append(r.Halted(stream.ask.start.task, "loop", why))
        return stream.cut

    def finish(self, done: ModelDone) -> None:
        stream = self._streams.pop(done.id, None)
        if stream is None:
            return
        usage = done.usage
        if not usage.input + usage.output:  # Cut off, or a server that doesn't count: estimate.
            usage = r.Usage(output=stream.characters // 4)
        model, provider = stream.ask.start.model, stream.ask.provider
        cost = prices.cost_of(usage, model, provider, self._session.options.price)
        self._writer.append(r.ModelEnded(done.id, usage, cost, done.error))
        self._purse.charge(usage.input + usage.output, cost)
