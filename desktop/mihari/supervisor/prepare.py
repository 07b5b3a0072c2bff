"""From what a person chose to a request for a supervisor, with every mistake caught first."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from mihari import settings
from mihari.agents import moved
from mihari.agents.resolve import resolve
from mihari.guard.limits import checked, parse_count
from mihari.session import origin
from mihari.session import records as r
from mihari.session.options import AgentRef, Choices, Options
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.supervisor.commands import Request
from mihari.words import MihariError

LONGEST_PROMPT = 5_000_000


def new_session(
    store: Store,
    spec: str,
    prompt: str | None = None,
    *,
    args: Sequence[str] = (),
    choices: Choices | None = None,
    python: str | None = None,
    folder: Path | None = None,
    from_shell: bool = False,
    attended: bool = True,
    park: bool = False,
    batch: r.BatchRef | None = None,
) -> Request:
    """A request for a new session.

    `choices` beat the environment, then come the limits that were raised for this agent, its
    definition, and the settings.
    """
    resolved = resolve(spec, args, python, folder, from_shell=from_shell)
    raised = checked(moved.follow(resolved.agent.spec).limits)
    given = checked(choices or {})
    defaults = checked(msgspec.to_builtins(settings.load().limits))
    if "max_cost" in defaults:
        defaults["max_cost_from"] = "settings"
    options = Options().updated(defaults, resolved.choices, raised, _from_environment(given), given)
    prompt = prompt if prompt and prompt.strip() else resolved.prompt or None
    check_prompt(resolved.agent, prompt)
    session = store.new_folder()
    header = r.Header(r.FORMAT, session.name, resolved.agent, options, given, batch, origin.own())
    return Request(folder=str(session), new=header, prompt=prompt, attended=attended, park=park)


def run_again(store: Store, session: Session) -> Request:
    """A new session with the same prompt and options, on the agent's current code."""
    agent = session.agent
    is_named = agent.python_from in ("", "given", "activated")  # The others are found again.
    return new_session(
        store,
        agent.spec,
        first_prompt(session),
        args=agent.args,
        choices=session.header.choices if session.header else {},
        python=agent.python if is_named else None,
        folder=Path(agent.folder),
        from_shell=agent.python_from == "command",
    )


def first_prompt(session: Session) -> str | None:
    return session.prompt if session.last_prompt else None


def takes_prompt(agent: AgentRef) -> bool:
    has_place = any("{prompt}" in word for word in (*agent.command, *agent.args))
    return not agent.script or bool(agent.attribute) or has_place


def check_prompt(agent: AgentRef, prompt: str | None) -> None:
    if prompt is None or not prompt.strip():
        if takes_prompt(agent):
            raise MihariError("{agent} needs a prompt.", agent=agent.name)
    elif not takes_prompt(agent) and (agent.command or agent.module):
        raise MihariError(
            "This prompt would not reach {agent}. Put {prompt} among its arguments, or give none.",
            agent=agent.name,
        )
    elif not takes_prompt(agent):
        raise MihariError(
            "{agent} runs as a script, so this prompt would not reach it. Put {prompt} among "
            "its arguments (mihari run {agent} PROMPT -- {prompt}), or name an agent in it, as "
            "in {agent}:agent.",
            agent=agent.name,
        )
    elif len(prompt) > LONGEST_PROMPT:
        raise MihariError("The prompt is longer than the limit of 5 million characters.")


def _from_environment(given: Choices) -> Choices:
    text = os.environ.get("MAX_ITERATIONS", "").strip()
    if not text or "max_iterations" in given:
        return {}
    try:
        return {"max_iterations": parse_count(text)}
    except MihariError as error:
        raise MihariError("{name}: {cause}", name="MAX_ITERATIONS", cause=error.words) from None
