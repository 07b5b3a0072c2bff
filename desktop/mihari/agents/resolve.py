"""From what a person names to what Mihari runs."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from mihari.agents import catalog, command_line, keys, langgraph_project, source
from mihari.agents.definition import Definition, read_definition
from mihari.agents.files import mistakes_in
from mihari.agents.pythons import named_python, program_folders, python_for
from mihari.render.display import one_line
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
    spec: str,
    args: Sequence[str] = (),
    python: str | None = None,
    folder: Path | None = None,
    *,
    from_shell: bool = False,
) -> Resolved:
    """Find what a spec names.

    `folder` is where the agent works, unless its definition says; by default, beside it.
    """
    spec = spec.strip()
    if named := catalog.definition_named(spec):
        resolved = _from_definition(named, spec)
    elif command := command_line.split_spec(spec):
        resolved = Resolved(_from_command(*command))
    elif spec.lower().endswith(".toml"):
        resolved = _from_definition(_existing(spec, Path.cwd()))
    else:
        resolved = Resolved(_from_source(spec, Path.cwd(), folder))
    agent = resolved.agent
    if python:
        agent = replace(agent, python=named_python(python, Path.cwd()), python_from="given")
    agent = _with_python(agent, from_shell)
    variables = keys.variables_for(agent.key_sources) | agent.environment
    held = {name: variables.get(name) or None for name in _HELD_VARIABLES}
    agent = replace(agent, args=tuple(args) or agent.args, environment=held)
    return Resolved(agent, resolved.choices, resolved.prompt)


def _with_python(agent: AgentRef, from_shell: bool) -> AgentRef:
    """Choose its Python if none was named, and find a command's program."""
    if not agent.python:
        near = Path(agent.file).parent if agent.file and not agent.command else Path(agent.folder)
        path, origin = python_for(near, from_shell=from_shell)
        agent = replace(agent, python=path, python_from=origin)
    if not agent.command:
        return agent
    name, *arguments = agent.command
    name = os.path.join(agent.folder, os.path.expanduser(name)) if os.path.dirname(name) else name
    on_path = shutil.which(name)
    is_as_typed = from_shell and on_path and agent.python_from not in ("given", "activated")
    if is_as_typed or agent.python_from == "mihari":
        agent, program = replace(agent, python=sys.executable, python_from="command"), on_path
    else:
        program = shutil.which(name, path=os.pathsep.join(program_folders(agent.python))) or on_path
    if not program and os.path.isfile(os.path.join(agent.folder, name)):
        raise MihariError(
            "{file} can't be run as a command. Make it executable and give its path, as in "
            "./run.sh, or name its interpreter first.",
            file=name,
        )
    if not program and "=" in name:
        raise MihariError(
            "Set {name} before mihari, or in a .env file.", name=name.partition("=")[0]
        )
    if not program:
        raise MihariError("There is no command {name}.", name=name)
    return replace(agent, command=(os.path.abspath(program), *arguments))


def _existing(name: str, base: Path) -> Path:
    path = Path(os.path.realpath(base / os.path.expanduser(name)))
    if not os.path.isfile(path):
        raise MihariError("There is no file {file}.", file=str(path))
    return path


def _existing_folder(folder: Path) -> Path:
    if not os.path.isdir(folder):
        raise MihariError("There is no folder {folder}.", folder=str(folder))
    return folder.resolve()


def _from_source(spec: str, base: Path, folder: Path | None = None) -> AgentRef:
    if project := langgraph_project.split_spec(spec):
        return _from_project(_existing(project[0], base), project[1])
    name, _, attribute = spec.rpartition(":")
    if not name.lower().endswith(".py"):
        name, attribute = spec, ""
    if not name.lower().endswith(".py"):
        known = [*catalog.saved_names(), *(demo.spec for demo in catalog.demos())]
        raise MihariError(
            "{agent} is not an agent. Name script.py, file.py:NAME, file.toml, langgraph.json, or "
            "one of: {known}. For any other command, use: mihari exec -- COMMAND",
            agent=repr(spec),
            known=", ".join(known),
        )
    file = _existing(name, base)
    return AgentRef(
        spec=f"{file}:{attribute}" if attribute else str(file),
        name=f"{file.name}:{attribute}" if attribute else file.name,
        python="",
        folder=str((folder or file.parent).resolve()),
        file=str(file),
        attribute=attribute or None,
        script=not attribute or source.takes_prompt(file, attribute),
    )


def _from_project(path: Path, graph: str) -> AgentRef:
    """As with `langgraph dev`, the graph works in the project's folder."""
    project = langgraph_project.read_project(path)
    with mistakes_in(path):
        graph, place = project.graph_named(graph)
        code, _, attribute = place.rpartition(":")
        if not (code and attribute):
            raise MihariError("{key} should look like ./agent.py:graph.", key=f"graphs.{graph}")
        if code.endswith((".ts", ".mts", ".js", ".mjs")):
            raise MihariError("{name} is not written in Python.", name=graph)
        is_file = code.endswith(".py") or "/" in code
        return AgentRef(
            spec=f"{path}:{graph}",
            name=f"{path.parent.name}:{graph}",
            python="",
            folder=str(path.parent),
            file=str(_existing(code, path.parent)) if is_file else None,
            module=None if is_file else code,
            attribute=attribute,
            project=str(path),
        )


def _from_command(words: list[str], folder: Path) -> AgentRef:
    folder = _existing_folder(folder)
    agent = AgentRef("", "", "", str(folder), script=True)
    match words:
        case ["python", "-m", module, *args]:
            spec = command_line.spec_of(words[:3], folder)
            return replace(agent, spec=spec, name=module, module=module, args=tuple(args))
    files = (os.path.realpath(folder / word) for word in words if word.lower().endswith(".py"))
    return replace(
        agent,
        spec=command_line.spec_of(words, folder),
        name=one_line(shlex.join([os.path.basename(words[0]), *words[1:]]), 80),
        command=tuple(words),
        file=next(filter(os.path.isfile, files), None),
    )


def _from_definition(path: Path, known_as: str = "") -> Resolved:
    definition = read_definition(path)
    demo = next((demo for demo in catalog.demos() if demo.spec == known_as), None)
    with mistakes_in(path):
        agent = agent_of(definition, path)
    if demo:
        agent = replace(agent, spec=known_as, name=demo.name, python=sys.executable)
    return Resolved(agent, definition.choices(), demo.prompt if demo else definition.prompt)


def agent_of(definition: Definition, path: Path) -> AgentRef:
    """What a definition at `path` would run. Everything that it names must exist."""
    base, folder = path.parent, None
    if definition.folder:
        folder = _existing_folder(base / os.path.expanduser(definition.folder))
    agent = AgentRef("", "", sys.executable, str(folder or base.resolve()))
    if definition.source:
        with mistakes_in("source"):
            agent = _from_source(definition.source, base, folder)
    elif words := definition.command_words():
        agent = _from_command(words, folder or base)
    if definition.python:
        agent = replace(agent, python=named_python(definition.python, base), python_from="given")
    return replace(
        agent,
        spec=str(path),
        name=definition.name or path.stem,
        definition=str(path),
        args=agent.args + definition.args,
        environment={**definition.aws_variables()},
    )
