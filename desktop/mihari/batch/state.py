"""What a batch's records add up to."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from mihari.agents.moved import Move
from mihari.batch import records as b
from mihari.render import display
from mihari.session.options import Options
from mihari.session.records import Reason, Relocated
from mihari.session.spending import Spending
from mihari.words import Words, say


@dataclass(slots=True)
class State:
    plan: b.Planned
    options: Options
    began: b.Began = field(default_factory=lambda: b.Began(b.Terms()))
    assigned: dict[int, b.Assigned] = field(default_factory=dict)
    """Each task's latest session."""
    requeued: set[int] = field(default_factory=set)
    wakings: int = 0
    backed_off: b.BackedOff | None = None
    stop: b.StopAsked | None = None
    ended: b.Ended | None = None
    """How it last ended. Taking up parked tasks doesn't change why the others weren't begun."""
    is_closed: bool = False
    """The latest runner reads no further."""
    spending: Spending = field(default_factory=Spending)

    @property
    def terms(self) -> b.Terms:
        return self.began.terms

    @property
    def cost(self) -> float | None:
        """The cost so far: zero before any model call, None if one had no price."""
        return None if self.spending.has_unpriced else self.spending.known_cost

    def apply(self, record: b.Record) -> None:
        match record:
            case b.Spent(tokens, cost, estimated):
                self.spending.add(tokens, cost, estimated=estimated, at=record.at)
            case b.Assigned(task, _, begun):
                self.assigned[task] = record
                self.backed_off = None
                if begun:
                    self.requeued.discard(task)
            case b.Began():
                self.began = record
                self.options = self.options.updated(record.choices)
                self.backed_off, self.stop, self.is_closed = None, None, False
                self.ended = self.ended if record.waking else None
            case b.Requeued(tasks):
                self.requeued.update(tasks)
                for task in tasks:
                    self.assigned.pop(task, None)
            case Relocated(agent):
                move = Move(Path(self.plan.session.agent.folder), Path(agent.folder))
                terms = replace(self.terms, output=move.path(self.terms.output))
                self.began = replace(self.began, terms=terms)
                self.plan = replace(self.plan, session=replace(self.plan.session, agent=agent))
            case b.Woken():
                self.wakings += 1
            case b.BackedOff():
                self.backed_off = record
            case b.StopAsked():
                self.stop = record
            case b.Ended():
                self.backed_off, self.is_closed = None, True
                if not (self.began.waking and record.reason == "finished"):
                    self.ended = record

    def spent(self) -> tuple[Reason, Words] | None:
        """The budget that is used up, if one is."""
        if self.spending.known_cost >= self.terms.budget:
            budget = display.money(self.terms.budget)
            return "cost", say("The batch's budget of {budget} is spent.", budget=budget)
        if self.spending.tokens >= self.terms.budget_tokens:
            budget = f"{self.terms.budget_tokens:,}"
            return "tokens", say("The batch's budget of {budget} tokens is spent.", budget=budget)
        return None
