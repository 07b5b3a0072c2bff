"""Loading the agent or the function that the session names, and running it."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from . import adapters, importing
from . import protocol as p
from .kit import scope
from .kit.reporting import CannotRun, say
from .wire import wire


def run_target() -> None:
    start = wire.start
    if start.plan:
        from .no_code.build import build_agent

        _run(build_agent(start.plan))
        return
    sys.argv[0] = start.file or start.module or ""
    folders = start.project.import_folders if start.project else []
    module = importing.import_agent(start.file, start.module, folders)
    target = _named(module, Path(sys.argv[0]), start.attribute or "")
    if start.project and start.project.graph:
        from .langgraph.server import run_graph

        wire.tell(p.Result(run_graph(target)))
    else:
        _run(target)


def _named(module: ModuleType, file: Path, name: str) -> object:
    if not hasattr(module, name):
        cause = say("{file} has nothing named {name}.", file=file.name, name=name)
        found = [key for key, value in vars(module).items() if adapters.driver_for(value)]
        advice = say("Its agents are: {names}", names=", ".join(found)) if found else None
        raise CannotRun(cause, advice, kind="input")
    return getattr(module, name)


def _run(target: object) -> None:
    if not adapters.driver_for(target) and callable(target):
        if wire.start.is_script or _needs_argument(target):
            scope.note_own_loop()
            answer = _awaited(target(wire.start.prompt))
            if answer is not None:
                wire.tell(p.Result(str(answer).strip()))
            return
        target = _awaited(target())
    driver = adapters.driver_for(target)
    if driver is None:
        cause = say(
            "{name} is not an agent: its type is {type}.",
            name=wire.start.attribute,
            type=type(target).__name__,
        )
        advice = say("Name an agent, a function that returns one, or one from prompt to answer.")
        raise CannotRun(cause, advice, kind="input")
    wire.tell(p.Result(driver()))


def _needs_argument(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    return False


def _awaited(value: object) -> object:
    return asyncio.run(value) if inspect.iscoroutine(value) else value
