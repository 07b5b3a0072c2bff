"""The frameworks that have a probe. A new one is a package here, and a line in `_PROBES`.

A probe's package has `watch()`, which arranges to attach once its framework is imported, and
`driver_for(target)`, which gives the function that runs an object loaded by name, if it is its own.
Neither imports the framework unless the user's code has.
"""

import contextlib
import importlib.metadata
import operator
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NoReturn

from .report import Refusal, refuse_now, say
from .wire import Message, wire

_PROBES = ("strands", "langgraph")
_TOO_NEW = "2"

Driver = Callable[[], "str | None"]

_announced: set[tuple[str, ...]] = set()


def watch() -> None:
    for name in _PROBES:
        import_module(f"{__package__}.{name}").watch()


def driver_for(target: object) -> Driver | None:
    drivers = (import_module(f"{__package__}.{name}").driver_for(target) for name in _PROBES)
    return next(filter(None, drivers), None)


def attach(module: str, oldest: dict[str, str]) -> None:
    """Call the module's `attach`, or end the run if the framework can't be fully guarded.

    `oldest` has the oldest supported version of each of the framework's packages.
    """
    for package, version in oldest.items():
        if not _numbers(version) <= _numbers(_installed(package)) < _numbers(_TOO_NEW):
            wanted = f"{package}>={version},<{_TOO_NEW}"
            command = f'{sys.executable} -m pip install --upgrade "{wanted}"'
            _refuse(package, say("Upgrade it with: {command}", command=command))
    with guarding(next(iter(oldest))):
        import_module(module).attach()


@contextlib.contextmanager
def guarding(package: str) -> Iterator[None]:
    """Ends the run if something that Mihari relies on is missing from the framework."""
    try:
        yield
    except (ImportError, AttributeError, KeyError) as error:
        advice = say(
            "It lacks something that Mihari relies on ({cause}). Upgrade Mihari, or install an "
            "earlier {package}.",
            cause=error,
            package=package,
        )
        _refuse(package, advice)


def require_names(owner: object, *names: str) -> None:
    """Raises AttributeError now for a private name that would otherwise be missed in mid-run."""
    operator.attrgetter(*names)(owner)


def refuse_ungated(tool: str) -> NoReturn:
    cause = say(
        "{tool} was about to run without passing Mihari's gate, so the run was ended.", tool=tool
    )
    advice = say(
        "Your middleware may start the tool itself, or Mihari doesn't know this version of the "
        "framework."
    )
    refuse_now(Refusal(cause, advice))


def _refuse(package: str, advice: Message) -> NoReturn:
    cause = say(
        "Mihari can't fully guard {package} {version}, so nothing was run.",
        package=package,
        version=_installed(package),
    )
    refuse_now(Refusal(cause, advice))


def _installed(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "?"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def announce(framework: str, tools: list[dict[str, str]]) -> None:
    """An agent was seen. Each tool has a `name`, a `description` and a `trait`."""
    signature = (str(wire.start["script"]), *(tool["name"] for tool in tools))
    if signature not in _announced:
        _announced.add(signature)
        wire.tell("loaded", framework=framework, tools=tools, script=wire.start["script"])
