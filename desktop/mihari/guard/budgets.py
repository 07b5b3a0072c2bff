"""Whether a session has spent what it may."""

from mihari.render import display
from mihari.session.records import Reason
from mihari.session.state import Session
from mihari.words import Words, say


def spent(session: Session, now: float) -> tuple[Reason, Words] | None:
    """The first budget that is used up, if any."""
    options = session.options
    if session.spending.known_cost >= options.max_cost:
        budget = display.money(options.max_cost)
        return "cost", say("The cost budget of {budget} is spent.", budget=budget)
    if session.spending.tokens >= options.max_tokens:
        budget = f"{options.max_tokens:,}"
        return "tokens", say("The budget of {budget} tokens is spent.", budget=budget)
    if session.working_time(now) >= options.max_time:
        budget = display.clock(options.max_time)
        return "time", say("The working time of {budget} is spent.", budget=budget)
    return None


def time_left(session: Session, now: float) -> float | None:
    """Seconds until the time budget is spent, or None while its clock stands still."""
    return session.options.max_time - session.working_time(now) if session.working else None
