"""An agent whose project was renamed or moved: its rules, and its paths at the new place."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from mihari.agents import command_line, remembered
from mihari.agents.remembered import Remembered, agent_file, folder_id
from mihari.session.options import AgentRef
from mihari.session.state import Session
from mihari.words import MihariError


@dataclass(frozen=True)
class Move:
    """What was at or under `old` is now at or under `new`."""

    old: Path
    new: Path

    @classmethod
    def of_file(cls, old: Path, new: Path) -> "Move":
        """The outermost folder that has moved with the file."""
        while old.name == new.name and not os.path.exists(old.parent):
            old, new = old.parent, new.parent
        return cls(old, new)

    def path(self, path: str) -> str:
        is_inside = Path(path).is_relative_to(self.old)
        return str(self.new / Path(path).relative_to(self.old)) if is_inside else path

    def spec(self, spec: str) -> str:
        if command := command_line.split_spec(spec):
            return command_line.spec_of(command[0], Path(self.path(str(command[1]))))
        file = str(agent_file(spec))
        return self.path(file) + spec.removeprefix(file)

    def agent(self, agent: AgentRef) -> AgentRef:
        names = ("python", "folder", "file", "definition", "project")
        paths = {name: self.path(path) for name in names if (path := getattr(agent, name))}
        command = (*map(self.path, agent.command[:1]), *agent.command[1:])
        return replace(agent, spec=self.spec(agent.spec), command=command, **paths)

    def rules(self, rules: tuple[str, ...]) -> list[str]:
        """Each as it was and, if it names the old place, as it reads for the new."""
        ends = (os.sep, ")")
        moved = [
            rule.replace(f"={self.old}{end}", f"={self.new}{end}") for rule in rules for end in ends
        ]
        return list(dict.fromkeys([*rules, *moved]))


def follow(spec: str) -> Remembered:
    """An agent's rules, fetched from its old path if its very folder has been renamed."""
    rules, file = remembered.load(spec), agent_file(spec)
    here = folder_id(file.parent)
    if not here or rules.folder_id == here:
        return rules
    for other in _with_same_name(spec):
        old = agent_file(other.agent)
        if other.folder_id == here and folder_id(old.parent) != here:
            return take_rules(other.agent, Move.of_file(old.parent, file.parent))
    return remembered.change(spec) if remembered.file_of(spec).exists() else rules


def rules_left_behind(spec: str) -> list[Remembered]:
    """Those of agents of the same name whose files are gone: one may have been copied here."""
    return [each for each in _with_same_name(spec) if not agent_file(each.agent).exists()]


def take_rules(spec: str, move: Move) -> Remembered:
    """Add an agent's rules to those at its new place, and remove them from the old."""
    old, new_spec = remembered.load(spec), move.spec(spec)
    if new_spec == spec or not remembered.file_of(spec).exists():
        return remembered.load(new_spec)
    add = {action: move.rules(getattr(old, action)) for action in ("allow", "ask", "deny")}
    kept = ("sheet_offered", "reviewed", "asking_tools", "limits")
    new = remembered.change(new_spec, add=add, **{name: getattr(old, name) for name in kept})
    remembered.file_of(spec).unlink(missing_ok=True)
    return new


def _with_same_name(spec: str) -> list[Remembered]:
    name = os.path.basename(spec)
    others = (each for each in remembered.load_readable() if each.agent != spec)
    return [
        each
        for each in others
        if os.path.isabs(each.agent) and os.path.basename(each.agent) == name
    ]


def missing_path(agent: AgentRef) -> Path | None:
    """The first of the agent's files and its folder that is no longer there."""
    return next((Path(p) for p in (*agent.sources, agent.folder) if not os.path.exists(p)), None)


def check_in_place(session: Session) -> None:
    if missing := missing_path(session.agent):
        guess = _found_in(Path.cwd(), missing, session.agent, is_guess=True)
        raise MihariError(
            "{path} is no longer there. If it has moved, say where: {command}",
            path=str(missing),
            command=shlex.join(["mihari", "relocate", session.id, str(guess or "NEW_FOLDER")]),
        )


def find_move(agent: AgentRef, place: Path) -> Move:
    """Work out the move. `place` is the missing file's new path, or a folder of the project."""
    missing = missing_path(agent)
    if missing is None:
        raise MihariError("{agent} is still in its place.", agent=agent.spec)
    found = _found_in(Path(os.path.realpath(place.expanduser())), missing, agent)
    if found is None:
        raise MihariError("There is no {name} in {folder}.", name=missing.name, folder=str(place))
    return Move.of_file(missing, found)


def _found_in(
    place: Path, missing: Path, agent: AgentRef, *, is_guess: bool = False
) -> Path | None:
    if str(missing) not in agent.sources:  # Only its working folder is gone.
        return place if place.is_dir() and not is_guess else None
    tails = (place.joinpath(*missing.parts[-size:]) for size in range(1, len(missing.parts)))
    return next((each for each in (place, *tails) if each.is_file()), None)
