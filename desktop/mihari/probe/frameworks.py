"""The frameworks that have a probe. A new one is a package here, and a line in `_PROBES`.

A probe's package has `watch()`, which arranges to attach once its framework is imported, and
`driver_for(target)`, which gives the function that runs an object loaded by name, if it is its own.
Neither imports the framework unless the user's code has.
"""

import importlib.metadata
import re
import sys
from collections.abc import Callable
from importlib import import_module

from .report import Refusal, refuse_now, say
from .wire import wire

_PROBES = ("strands", "langgraph")

Driver = Callable[[], "str | None"]

_announced: set[tuple[str, ...]] = set()


def watch() -> None:
    for name in _PROBES:
        import_module(f"{__package__}.{name}").watch()


def driver_for(target: object) -> Driver | None:
    drivers = (import_module(f"{__package__}.{name}").driver_for(target) for name in _PROBES)
    return next(filter(None, drivers), None)


def require(package: str, oldest: str, before: str) -> None:
    """End the run, unless the installed version is one that can be fully guarded."""
    try:
        installed = importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        installed = "?"
    if not _numbers(oldest) <= _numbers(installed) < _numbers(before):
        refuse_version(package, installed, f"{package}>={oldest},<{before}")


def refuse_version(package: str, installed: str, wanted: str) -> None:
    cause = say(
        "Mihari can't fully guard {package} {version}, so nothing was run.",
        package=package,
        version=installed,
    )
    command = f'{sys.executable} -m pip install --upgrade "{wanted}"'
    refuse_now(Refusal(cause, say("Upgrade it with: {command}", command=command)))


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def announce(framework: str, tools: list[dict[str, str]]) -> None:
    """An agent was seen. Each tool has a `name`, a `description` and a `trait`."""
    signature = (str(wire.start["script"]), *(tool["name"] for tool in tools))
    if signature not in _announced:
        _announced.add(signature)
        wire.tell("loaded", framework=framework, tools=tools, script=wire.start["script"])
