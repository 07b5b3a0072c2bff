"""The tokens and money that a session or a batch has used."""

import time
from dataclasses import dataclass, field


def day_of(moment: float) -> str:
    """The local date, as `Spending.cost_by_day` has it."""
    return time.strftime("%Y-%m-%d", time.localtime(moment))


@dataclass(slots=True)
class Spending:
    tokens: int = 0
    estimated: bool = False
    """Some of the tokens were not reported."""
    known_cost: float = 0.0
    has_unpriced: bool = False
    cost_by_day: dict[str, float] = field(default_factory=dict)

    def add(self, tokens: int, cost: float | None, *, estimated: bool, at: float) -> None:
        self.tokens += tokens
        self.estimated |= estimated
        if cost is None:
            self.has_unpriced |= tokens > 0
        else:
            self.known_cost += cost
            self.cost_by_day[day_of(at)] = self.cost_by_day.get(day_of(at), 0.0) + cost

    @property
    def cost(self) -> float | None:
        """The cost so far. None unless there was a model call, and each had a price."""
        return self.known_cost if self.cost_by_day and not self.has_unpriced else None
