"""From what a person names to what Mihari runs."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from mihari.agents import catalog, source
from mihari.agents.definition import read_definition
from mihari.agents.interpreter import named_python, python_for
from mihari.session.options import AgentRef, Choices
from mihari.words import MihariError

_HELD_VARIABLES = ("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION")


@dataclass(frozen=True)
class Resolved:
    agent: AgentRef
    choices: Choices = field(default_factory=dict)
    """Limits and rules from its definition."""
    prompt: str = ""


def resolve(
    spec: str, args: Sequence[str] = (), python: str | None = None, folder: Path | None = None
) -> Resolved:
    """`folder` is where the agent works, unless its definition says; by default, beside it."""
    spec = spec.strip()
    if named := catalog.definition_named(spec):
        resolved = _from_definition(named, spec)
    elif spec.lower().endswith(".toml"):
        resolved = _from_definition(_existing(spec, Path.cwd()))
    else:
        resolved = Resolved(_from_source(spec, Path.cwd(), folder))
    agent = msgspec.structs.replace(
        resolved.agent,
        args=tuple(args) or resolved.agent.args,
        python=named_python(python, Path.cwd()) if python else resolved.agent.python,
        environment={name: os.environ.get(name) for name in _HELD_VARIABLES},
    )
    return Resolved(agent, resolved.choices, resolved.prompt)


def _existing(name: str, base: Path) -> Path:
    path = (base / Path(name).expanduser()).resolve()
    if not path.is_file():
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
    base = path.parent
    demo = next((demo for demo in catalog.demos() if demo.spec == known_as), None)
    folder = base / Path(definition.folder).expanduser() if definition.folder else None
    agent = _from_source(definition.source, base, folder)
    python = named_python(definition.python, base) if definition.python else agent.python
    agent = msgspec.structs.replace(
        agent,
        spec=known_as if demo else str(path),
        name=demo.name if demo else definition.name or path.stem,
        python=sys.executable if demo else python,
        definition=str(path),
        args=definition.args,
    )
    return Resolved(agent, definition.choices(), demo.prompt if demo else definition.prompt)
