"""What Mihari could promise of a session's latest run, in plain words."""

import os

from mihari.session.options import AgentRef
from mihari.session.state import Coverage, Session
from mihari.words import sentences, tr


def coverage_line(session: Session) -> str:
    """Empty until there is something to say."""
    coverage = session.coverage
    if not coverage.sees_agent:
        return ""
    return sentences(
        tr("One of its Pythons was not supervised. In the others:")
        if coverage.has_unseen_process
        else "",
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
    is_whole = not coverage.has_unseen_process
    return {
        "tools_gated": coverage.gates_tools and is_whole and not coverage.may_miss_calls,
        "budgets_enforced": coverage.gates_models and is_whole,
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
    is_elsewhere = agent.command and os.path.dirname(agent.command[0]) != os.path.dirname(
        agent.python
    )
    if agent.python_from == "command" or is_elsewhere:
        return ""
    return tr("{python} ({why})", python=agent.python, why=why) if why else agent.python
