"""Pointing sessions, batches and rules at the new place of a project that has moved."""

import contextlib
import os
import shlex
from pathlib import Path

from mihari.agents import moved
from mihari.agents.moved import Move
from mihari.session import lock
from mihari.session import records as r
from mihari.session.options import AgentRef
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.session.writer import Writer
from mihari.supervisor.batch import shelf
from mihari.supervisor.batch.logbook import Logbook
from mihari.words import MihariError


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
    """`place` is the missing file under its new name, or a folder of the project."""
    missing = missing_path(agent)
    if missing is None:
        raise MihariError("{agent} is still in its place.", agent=agent.spec)
    found = _found_in(Path(os.path.realpath(place.expanduser())), missing, agent)
    if found is None:
        raise MihariError("There is no {name} in {folder}.", name=missing.name, folder=str(place))
    return Move.of_file(missing, found)


def relocate(store: Store, spec: str, move: Move) -> int:
    """The agent's rules, batches and sessions. Returns how many sessions there were."""
    moved.take_rules(spec, move)
    for folder in shelf.folders(store):
        with contextlib.suppress(MihariError):  # One that can't be read can't be resumed.
            book = Logbook(folder)
            if (agent := book.state.plan.session.agent).spec == spec:
                book.append(r.Relocated(move.agent(agent)), sync=True)
    folders = [store.root / each.id for each in store.summaries() if each.agent == spec]
    return sum(_relocate_session(folder, move) for folder in folders)


def _relocate_session(folder: Path, move: Move) -> bool:
    with contextlib.suppress(lock.BusyError), Writer(folder) as writer:
        session = writer.session
        if (agent := move.agent(session.agent)) != session.agent:
            rules = {
                name: move.rules(getattr(session.options, name))
                for name in ("allow", "ask", "deny")
            }
            writer.append(r.Configured(session.options.updated(rules)))
            writer.append(r.Relocated(agent), sync=True)
            return True
    return False


def _found_in(
    place: Path, missing: Path, agent: AgentRef, *, is_guess: bool = False
) -> Path | None:
    if str(missing) not in agent.sources:  # Only its working folder is gone.
        return place if place.is_dir() and not is_guess else None
    tails = (place.joinpath(*missing.parts[-size:]) for size in range(1, len(missing.parts)))
    return next((each for each in (place, *tails) if each.is_file()), None)
