"""What Mihari could promise of a session's latest run, in plain words."""

from mihari.session.options import AgentRef
from mihari.session.state import Coverage, Session
from mihari.words import sentences, tr


def coverage_line(session: Session) -> str:
    """Empty until there is something to say."""
    coverage = session.coverage
    if not coverage.sees_agent:
        return ""
    return sentences(
        _about_tools(coverage),
        tr("Budgets are enforced.") if coverage.gates_models else tr("Model calls were not seen."),
        tr("A question can wait while Mihari is closed.")
        if coverage.restorable
        else tr("If it is stopped, it restarts from the beginning."),
        tr("Stop ends every process.")
        if coverage.stop_is_certain
        else tr("Stop may not end everything."),
    )


def _about_tools(coverage: Coverage) -> str:
    if not coverage.gates_tools:
        return tr("No tools were offered. Calls that the program parses from text are not checked.")
    if coverage.may_miss_calls:
        return tr("Tool calls are checked, except any that the program parses from text.")
    return tr("Tool calls are checked.")


def coverage_json(session: Session) -> dict[str, bool]:
    coverage = session.coverage
    return {
        "tools_gated": coverage.gates_tools and not coverage.may_miss_calls,
        "budgets_enforced": coverage.gates_models,
        "can_park": coverage.restorable,
        "stop_is_certain": coverage.stop_is_certain,
    }


def python_choice(agent: AgentRef) -> str:
    """Which Python runs the agent, and why. Empty where a command finds its own."""
    why = {
        "given": tr("as you chose"),
        "activated": tr("the activated environment"),
        "venv": tr("the project's environment"),
        "uv": tr("the project's uv environment"),
        "poetry": tr("the project's Poetry environment"),
        "conda": tr("the project's conda environment"),
        "mihari": tr("Mihari's own: the project has no environment"),
    }.get(agent.python_from)
    if agent.python_from == "command":
        return ""
    return tr("{python} ({why})", python=agent.python, why=why) if why else agent.python
