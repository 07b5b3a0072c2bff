"""What Mihari could promise of a session's latest run, in plain words."""

from mihari.session.state import Session
from mihari.words import sentences, tr


def coverage_line(session: Session) -> str:
    """Empty until there is something to say."""
    coverage = session.coverage
    if not coverage.sees_agent:
        return ""
    return sentences(
        tr("Tool calls are gated.")
        if coverage.gates_tools
        else tr("No tools were offered, and calls that the program finds in text are not gated."),
        tr("Budgets hold.") if coverage.gates_models else tr("Model calls were not seen."),
        tr("It can be parked at a question.")
        if coverage.restorable
        else tr("It can't be parked, and starts again from its top."),
        tr("Stop is certain.") if coverage.stop_is_certain else tr("Stop is not certain."),
    )


def coverage_json(session: Session) -> dict[str, bool]:
    coverage = session.coverage
    return {
        "tools_gated": coverage.gates_tools,
        "budgets_enforced": coverage.gates_models,
        "can_park": coverage.restorable,
        "stop_is_certain": coverage.stop_is_certain,
    }
