"""From what a person names to what Mihari runs."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from mihari.agents import catalog, keys, source
from mihari.agents.definition import Definition, read_definition
from mihari.agents.files import mistakes_in
from mihari.session.options import AgentRef, Choices
from mihari.words import MihariError

_HELD_VARIABLES = ("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION")

_IN_VENV = Path("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


@dataclass(frozen=True)
class Resolved:
    agent: AgentRef
    choices: Choices = field(default_factory=dict)
    """Limits and rules from its definition."""
    prompt: str = ""


def resolve(
    spec: str, args: Sequence[str] = (), python: str | None = None, folder: Path | None = None
) -> Resolved:
    """Find what a spec names.

    `folder` is where the agent works, unless its definition says; by default, beside it.
    """
    spec = spec.strip()
    if named := catalog.definition_named(spec):
        resolved = _from_definition(named, spec)
    elif spec.lower().endswith(".toml"):
        resolved = _from_definition(_existing(spec, Path.cwd()))
    else:
        resolved = Resolved(_from_source(spec, Path.cwd(), folder))
    variables = keys.variables_for(resolved.agent.sources) | resolved.agent.environment
    agent = msgspec.structs.replace(
        resolved.agent,
        args=tuple(args) or resolved.agent.args,
        python=named_python(python, Path.cwd()) if python else resolved.agent.python,
        environment={name: variables.get(name) or None for name in _HELD_VARIABLES},
    )
    return Resolved(agent, resolved.choices, resolved.prompt)


def _existing(name: str, base: Path) -> Path:
    path = Path(os.path.realpath(base / os.path.expanduser(name)))
    if not os.path.isfile(path):
        raise MihariError("There is no file {file}.", file=str(path))
    return path


def _from_source(spec: str, base: Path, folder: Path | None = None) -> AgentRef:
    name, _, attribute = spec.rpartition(":")
    if not name.lower().endswith(".py"):
        name, attribute = spec, ""
    if not name.lower().endswith(".py"):
        known = [*catalog.saved_names(), *(demo.spec for demo in catalog.demos())]
        raise MihariError(
            "{agent} is not an agent. Name script.py, file.py:NAME, file.toml, or one of: {known}",
            agent=repr(spec),
            known=", ".join(known),
        )
    file = _existing(name, base)
    return AgentRef(
        spec=f"{file}:{attribute}" if attribute else str(file),
        name=f"{file.name}:{attribute}" if attribute else file.name,
        python=python_for(file),
        folder=str((folder or file.parent).resolve()),
        file=str(file),
        attribute=attribute or None,
        script=not attribute or source.takes_prompt(file, attribute),
    )


def _from_definition(path: Path, known_as: str = "") -> Resolved:
    definition = read_definition(path)
    demo = next((demo for demo in catalog.demos() if demo.spec == known_as), None)
    with mistakes_in(path):
        agent = agent_of(definition, path)
    if demo:
        agent = msgspec.structs.replace(agent, spec=known_as, name=demo.name, python=sys.executable)
    return Resolved(agent, definition.choices(), demo.prompt if demo else definition.prompt)


def agent_of(definition: Definition, path: Path) -> AgentRef:
    """What a definition at `path` would run. Everything that it names must exist."""
    base = path.parent
    folder = base / os.path.expanduser(definition.folder) if definition.folder else None
    if folder and not os.path.isdir(folder):
        raise MihariError("There is no folder {folder}.", folder=str(folder))
    agent = AgentRef("", "", sys.executable, str((folder or base).resolve()))
    if definition.source:
        with mistakes_in("source"):
            agent = _from_source(definition.source, base, folder)
    return msgspec.structs.replace(
        agent,
        spec=str(path),
        name=definition.name or path.stem,
        python=named_python(definition.python, base) if definition.python else agent.python,
        definition=str(path),
        args=definition.args,
        environment={**definition.aws_variables()},
    )


def named_python(given: str, base: Path) -> str:
    """An interpreter, a virtual environment's folder, or a command on the PATH."""
    path = base / Path(given).expanduser()
    found = shutil.which(str(path / _IN_VENV if path.is_dir() else path)) or shutil.which(given)
    if not found:
        raise MihariError("There is no Python at {path}.", path=given)
    return os.path.abspath(found)  # Not resolved: a link is what makes it a virtual environment.


def python_for(file: Path) -> str:
    """The Python of a `.venv` beside or above the file, else Mihari's own."""
    for folder in file.parents:
        if (python := folder / ".venv" / _IN_VENV).exists():
            return str(python)
    return sys.executable
