"""Whether a session has spent what it may."""

from msgspec.structs import replace

from mihari.render import display
from mihari.session.options import Options
from mihari.session.question import Budget
from mihari.session.state import Session
from mihari.words import Words, say


def _used(session: Session, now: float) -> dict[Budget, float]:
    spending = session.spending
    return {
        "cost": spending.known_cost,
        "tokens": spending.tokens,
        "time": session.working_time(now),
    }


def spent(session: Session, now: float) -> tuple[Budget, Words] | None:
    """The first budget that is used up, if any."""
    for budget, used in _used(session, now).items():
        if used >= getattr(session.options, f"max_{budget}"):
            amount = shown(session.options, budget)
            return budget, {
                "cost": say("The cost budget of {budget} is spent.", budget=amount),
                "tokens": say("The budget of {budget} tokens is spent.", budget=amount),
                "time": say("The working time of {budget} is spent.", budget=amount),
            }[budget]
    return None


def shown(options: Options, budget: Budget) -> str:
    if budget == "tokens":
        return f"{options.max_tokens:,}"
    return display.money(options.max_cost) if budget == "cost" else display.clock(options.max_time)


def raised(session: Session, budget: Budget) -> Options:
    """The options with a spent budget doubled, as often as it takes to leave some of it."""
    limit = getattr(session.options, f"max_{budget}") * 2
    while limit <= _used(session, session.updated)[budget] and budget != "time":
        limit *= 2
    return replace(session.options, **{f"max_{budget}": limit})


def time_left(session: Session, now: float) -> float | None:
    """Seconds until the time budget is spent, or None while its clock stands still."""
    return session.options.max_time - session.working_time(now) if session.working else None
