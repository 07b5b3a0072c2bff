"""The command, environment and instructions with which an agent's process starts."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mihari.probe
from mihari.agents import keys, servers
from mihari.agents.definition import Definition, read_definition
from mihari.agents.files import mistakes_in
from mihari.agents.providers import providers
from mihari.agents.secrets import Secrets
from mihari.session.options import AgentRef
from mihari.words import MihariError

_ANTHROPIC_TOKEN = "ANTHROPIC_AUTH_TOKEN"
"""Its client takes this where there is no key."""


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str] = field(repr=False)
    secrets: Secrets
    build: dict[str, Any] | None = field(default=None, repr=False)
    """For an agent without code: what the probe should make. For the private pipe alone."""


def plan_launch(agent: AgentRef) -> Launch:
    for needed in (agent.python, agent.folder, *agent.sources):
        if not os.path.exists(needed):
            raise MihariError("{path} is no longer there.", path=needed)
    command = [agent.python, str(Path(mihari.probe.__file__).with_name("launcher.py"))]
    held = keys.variables_for(agent.sources) | agent.environment
    variables = {name: value for name, value in held.items() if value is not None}
    if agent.definition and not agent.file:
        build, named = _plan_build(Path(agent.definition), agent, variables)
        return Launch(command, variables, Secrets(variables, named), build)
    if not agent.spec.startswith("demo:"):
        _add_stored_keys(variables)
    return Launch(command, variables, Secrets(variables))


def steering_files(agent: AgentRef) -> list[str]:
    """Every file that decides what the next launch runs, whether or not it exists yet."""
    files: list[str | Path] = [*agent.sources, *keys.dotenv_files(agent.sources)]
    if agent.definition:
        with contextlib.suppress(MihariError):  # Then the launch itself fails.
            path = Path(agent.definition)
            if listed := servers.file_of(read_definition(path).mcp_servers, path.parent):
                files.append(listed)
    return [os.path.realpath(file) for file in files]


def plan_model(definition: Definition, path: Path, variables: dict[str, str]) -> dict[str, Any]:
    """What the probe needs to make the model. Its key is put among `variables`."""
    assert definition.provider
    name = definition.key_name()
    key = name and (variables.get(name) or keys.stored_key(name))
    takes_token = name == "ANTHROPIC_API_KEY" and not definition.key_variable
    if not key and takes_token and (key := variables.get(_ANTHROPIC_TOKEN)):
        name = _ANTHROPIC_TOKEN
    if name and key:
        with mistakes_in(name):
            variables[name] = keys.clean_key(key)
    elif name and (definition.key_variable or providers()[definition.provider].needs_key):
        raise keys.missing_key(name, *keys.dotenv_files([path]))
    return {
        "provider": definition.provider,
        "id": (definition.model or "").strip(),
        "address": definition.address,
        "key_variable": name if key else None,
        "is_token": name != definition.key_name(),
        "profile": variables.get("AWS_PROFILE") if definition.profile else None,
        "temperature": definition.temperature,
        "max_tokens": definition.max_reply_tokens,
    }


def _plan_build(
    path: Path, agent: AgentRef, variables: dict[str, str]
) -> tuple[dict[str, Any], list[str]]:
    """What the probe should make, and the secrets in it."""
    definition = read_definition(path)
    if definition.source:
        raise MihariError(
            "{file} has been given a source since this session began. Start a new session.",
            file=str(path),
        )

    def look_up(name: str, optional: bool) -> str:
        value = variables.get(name) or keys.stored_key(name) or ""
        if not value and not optional:
            raise keys.missing_key(name, *keys.dotenv_files([path]))
        return value

    base = (servers.file_of(definition.mcp_servers, path.parent) or path).parent
    planned, secrets = [], []
    for name, server in servers.read_servers(definition.mcp_servers, path.parent).items():
        with mistakes_in(f"mcp_servers.{name}"):
            plan, its_secrets = servers.plan_server(name, server, base, agent.folder, look_up)
        planned.append(plan)
        secrets += its_secrets
    model = plan_model(definition, path, variables)
    build = {
        "name": agent.name,
        "model": model,
        "system_prompt": definition.system_prompt or "",
        "tools": list(dict.fromkeys(definition.tools or ())),
        "servers": planned,
    }
    return build, [*secrets, variables.get(model["key_variable"], "")]


def _add_stored_keys(variables: dict[str, str]) -> None:
    """Code may want any of them, or none: so a keyring that won't open doesn't stop it."""
    with contextlib.suppress(MihariError):
        for name in keys.stored_names():
            if not variables.get(name) and (key := keys.stored_key(name)):
                variables[name] = key
