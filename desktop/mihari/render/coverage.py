"""What Mihari could promise of a session's latest run, in plain words."""

from mihari.session.state import Coverage, Session
from mihari.words import sentences, tr


def coverage_line(session: Session) -> str:
    """Empty until there is something to say."""
    coverage = session.coverage
    if not coverage.sees_agent:
        return ""
    return sentences(
        _about_tools(coverage),
        tr("Budgets hold.") if coverage.gates_models else tr("Model calls were not seen."),
        tr("It can be parked at a question.")
        if coverage.restorable
        else tr("It can't be parked, and starts again from its top."),
        tr("Stop is certain.") if coverage.stop_is_certain else tr("Stop is not certain."),
    )


def _about_tools(coverage: Coverage) -> str:
    if not coverage.gates_tools:
        return tr("No tools were offered, and calls that the program finds in text are not gated.")
    if coverage.may_miss_calls:
        return tr("Tool calls are gated, except any that the program finds in text.")
    return tr("Tool calls are gated.")


def coverage_json(session: Session) -> dict[str, bool]:
    coverage = session.coverage
    return {
        "tools_gated": coverage.gates_tools and not coverage.may_miss_calls,
        "budgets_enforced": coverage.gates_models,
        "can_park": coverage.restorable,
        "stop_is_certain": coverage.stop_is_certain,
    }
