"""The command, environment and instructions with which an agent's process starts."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mihari.probe
from mihari.session.options import AgentRef
from mihari.words import MihariError


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]
    build: dict[str, Any] | None = None
    """For an agent without code: what the probe should make."""


def plan_launch(agent: AgentRef) -> Launch:
    for needed in (agent.python, agent.folder, *agent.sources):
        if not os.path.exists(needed):
            raise MihariError("{path} is no longer there.", path=needed)
    launcher = Path(mihari.probe.__file__).with_name("launcher.py")
    return Launch([agent.python, str(launcher)], _environment(agent))


def _environment(agent: AgentRef) -> dict[str, str]:
    held = os.environ | agent.environment
    variables = {name: value for name, value in held.items() if value is not None}
    return _dotenv(agent) | variables


def _dotenv(agent: AgentRef) -> dict[str, str]:
    return {}
