"""The command, environment and instructions with which an agent's process starts."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import mihari.probe
from mihari.agents import keys, langgraph_project, servers
from mihari.agents.definition import Definition, read_definition
from mihari.agents.error_masking import Secrets
from mihari.agents.files import mistakes_in
from mihari.agents.providers import providers
from mihari.agents.pythons import program_folders
from mihari.probe.environment import MARKER
from mihari.probe.protocol import AgentPlan, ModelPlan, ProjectPlan
from mihari.render.masking import keys_among
from mihari.session.options import AgentRef
from mihari.words import MihariError

_ANTHROPIC_TOKEN = "ANTHROPIC_AUTH_TOKEN"
"""Its client takes this where there is no key."""
_PROVIDER_KEY = re.compile(
    r"API_?(KEY|TOKEN)|^KEY_FOR_|^AWS_(ACCESS|SECRET|SESSION_TOKEN|SECURITY_TOKEN|BEARER)"
    r"|^(ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|GEMINI|OLLAMA|LITELLM|HF|HUGGING)\w*_(KEY|TOKEN)(_|$)",
    re.IGNORECASE,
)
_SHORTEST_IN_RESULTS = 8
"""A shorter key would be masked by chance, all over the files that the model reads."""


@dataclass(frozen=True)
class Launch:
    command: list[str]
    is_python: bool
    """The command is the agent's own Python, whose probe is told its arguments."""
    environment: dict[str, str] = field(repr=False)
    secrets: Secrets
    plan: AgentPlan | None = None
    """For an agent without code: what the probe should make. For the private socket alone."""
    project: ProjectPlan | None = None


def with_prompt(words: Iterable[str], prompt: str) -> list[str]:
    return [word.replace("{prompt}", prompt) for word in words]


def plan_launch(agent: AgentRef, prompt: str = "") -> Launch:
    for needed in (agent.python, *agent.command[:1], agent.folder, *agent.sources):
        if not os.path.exists(needed):
            raise MihariError("{path} is no longer there.", path=needed)
    command, is_python = _command(agent, prompt), not agent.command
    held = keys.variables_for(agent.key_sources) | agent.environment | {MARKER: os.urandom(8).hex()}
    variables = {name: value for name, value in held.items() if value is not None}
    known = keys.known_keys(agent.key_sources)
    if agent.definition and not agent.has_code:
        plan, secrets = _plan_agent(Path(agent.definition), agent, variables, known)
        return Launch(command, is_python, variables, secrets, plan)
    if agent.command and agent.python_from != "command":
        folders = [*program_folders(agent.python), variables.get("PATH", os.defpath)]
        variables["PATH"] = os.pathsep.join(folders)
    stored = {} if agent.spec.startswith("demo:") else _stored_keys(variables)
    secrets = Secrets([*known, *stored.values()])
    return Launch(command, is_python, variables | stored, secrets, project=_plan_project(agent))


def _command(agent: AgentRef, prompt: str) -> list[str]:
    if agent.command:
        return with_prompt([*agent.command, *agent.args], prompt)
    if agent.attribute or not agent.has_code:
        return [agent.python, str(Path(mihari.probe.__file__).with_name("launcher.py"))]
    return [agent.python, "-m", agent.module] if agent.module else [agent.python, agent.file or ""]


def _plan_project(agent: AgentRef) -> ProjectPlan | None:
    if not (agent.attribute and (code := agent.project or agent.file)):
        return None
    plan = ProjectPlan(str(langgraph_project.store_file(Path(code))))
    if agent.project:
        project = langgraph_project.read_project(Path(code))
        plan.graph = agent.name.rpartition(":")[2]
        plan.import_folders = project.import_folders(Path(code).parent)
        plan.store_index = project.store and project.store.index
    return plan


def launch_files(agent: AgentRef) -> list[str]:
    """Every file that decides what the next launch runs, whether or not it exists yet."""
    files: list[str | Path] = [*agent.sources, *keys.dotenv_files(agent.key_sources)]
    if agent.definition:
        with contextlib.suppress(MihariError):  # Then the launch itself fails.
            path = Path(agent.definition)
            if listed := servers.file_of(read_definition(path).mcp_servers, path.parent):
                files.append(listed)
    return [os.path.realpath(file) for file in files]


def plan_model(definition: Definition, path: Path, variables: dict[str, str]) -> ModelPlan:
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
    return ModelPlan(
        provider=definition.provider,
        id=(definition.model or "").strip(),
        address=definition.address,
        key_variable=name if key else None,
        is_token=name != definition.key_name(),
        profile=variables.get("AWS_PROFILE") if definition.profile else None,
        temperature=definition.temperature,
        max_tokens=definition.max_reply_tokens,
    )


def _plan_agent(
    path: Path, agent: AgentRef, variables: dict[str, str], known: set[str]
) -> tuple[AgentPlan, Secrets]:
    """What the probe should make, and the secrets in it."""
    definition = read_definition(path)
    if definition.has_code:
        raise MihariError(
            "{file} has been given a source since this session began. Start a new session.",
            file=str(path),
        )

    found = set(known)

    def look_up(name: str, optional: bool) -> str:
        value = variables.get(name) or keys.stored_key(name) or ""
        found.update(keys_among({name if name in variables else "KEY": value}))
        if not value and not optional:
            raise keys.missing_key(name, *keys.dotenv_files([path]))
        return value

    base = (servers.file_of(definition.mcp_servers, path.parent) or path).parent
    planned, suspects = [], []
    for name, server in servers.read_servers(definition.mcp_servers, path.parent).items():
        with mistakes_in(f"mcp_servers.{name}"):
            plan, its_secrets = servers.plan_server(name, server, base, agent.folder, look_up)
        planned.append(plan)
        suspects += its_secrets
        given = plan.env | plan.headers | {"url": plan.url}
        given |= dict(itertools.pairwise(["", *plan.args]))  # As in `--token VALUE`.
        found |= keys_among(given, are_the_agents=True)
    model = plan_model(definition, path, variables)
    model_key = variables.get(model.key_variable or "", "")
    passed = {name: look_up(name, True) for name in definition.pass_env or ()}
    found |= keys_among({"KEY": model_key})
    build = AgentPlan(
        name=agent.name,
        model=model,
        system_prompt=definition.system_prompt or "",
        tools=list(dict.fromkeys(definition.tools or ())),
        servers=planned,
        keys=sorted((key for key in found if len(key) >= _SHORTEST_IN_RESULTS), key=len)[::-1],
        tool_environment=_inheritable(definition, variables)
        | {name: value for name, value in passed.items() if value},
    )
    return build, Secrets(found, [*suspects, model_key])


def _inheritable(definition: Definition, variables: dict[str, str]) -> dict[str, str]:
    """The environment for a command that the model runs: no provider's key, and no `.env`."""
    own = {MARKER, *definition.aws_variables()}
    return {
        name: value
        for name, value in variables.items()
        if (name in own or os.environ.get(name) == value)
        and not (name == definition.key_name() or _PROVIDER_KEY.search(name))
    }


def _stored_keys(variables: dict[str, str]) -> dict[str, str]:
    """The keyring's keys that the environment lacks. A keyring that won't open gives none."""
    stored = {}
    with contextlib.suppress(MihariError):
        for name in keys.stored_names():
            if not variables.get(name) and (key := keys.stored_key(name)):
                stored[name] = key
    return stored
