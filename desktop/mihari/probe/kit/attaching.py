"""Attaching to a framework, or ending the run if it can't be fully guarded."""

import contextlib
import importlib.metadata
import operator
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NoReturn

from .. import protocol as p
from ..wire import wire
from . import scope
from .reporting import end_run, notice, say

Driver = Callable[[], str | None]
"""Runs an agent that was loaded by name, and returns its answer."""

_has_seen_agent = False
_announced: set[tuple[object, ...]] = set()


def attach(module: str, versions: dict[str, tuple[str, str]]) -> None:
    """Call the module's `attach`, once the framework's versions are known to be supported.

    `versions` has, for each of its packages, the oldest supported version and the first too new.
    """
    for package, (oldest, too_new) in versions.items():
        if not _is_supported(package, oldest, too_new):
            wanted = f"{package}>={oldest},<{too_new}"
            command = f'{sys.executable} -m pip install --upgrade "{wanted}"'
            _refuse(package, say("Upgrade it with: {command}", command=command))
    with guarding(next(iter(versions))):
        import_module(module).attach()


def attach_if_supported(module: str, versions: dict[str, tuple[str, str]]) -> None:
    """As `attach`, for a framework that the gate at the model's API can guard by itself."""
    package = next((k for k, span in versions.items() if not _is_supported(k, *span)), None)
    if package is None:
        attach(module, versions)
        return
    text = say(
        "Mihari has no adapter for {package} {version}, so its calls are gated at the model's API.",
        package=package,
        version=_installed(package),
    )
    notice(text)


def _is_supported(package: str, oldest: str, too_new: str) -> bool:
    return _numbers(oldest) <= _numbers(_installed(package)) < _numbers(too_new)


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
    end_run(cause, advice)


def _refuse(package: str, advice: p.Sentence) -> NoReturn:
    cause = say(
        "Mihari can't fully guard {package} {version}, so nothing was run.",
        package=package,
        version=_installed(package),
    )
    end_run(cause, advice)


def _installed(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "?"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def announce(framework: str, tools: list[p.Tool], *, gates_models: bool) -> None:
    """Tell the supervisor of an agent, and of what the adapter covers. It may be told again."""
    global _has_seen_agent
    _has_seen_agent = True
    _announce(p.AgentSeen(framework, tools, True, gates_models, scope.runs_own_loop()))


def announce_tools(framework: str, tools: list[p.Tool]) -> None:
    """Tell of gated tools that belong to no agent."""
    _announce(p.AgentSeen(framework, tools, True, False, scope.runs_own_loop()))


def announce_api(tools: list[p.Tool], *, gates_tools: bool) -> None:
    """Tell of requests to a model. With no tools in them, the program may find calls in text."""
    _announce(p.AgentSeen("api", tools, gates_tools, True, scope.runs_own_loop()))


def has_seen_agent() -> bool:
    return _has_seen_agent


def _announce(seen: p.AgentSeen) -> None:
    names = (tool.name for tool in seen.tools)
    signature = (seen.framework, seen.gates_tools, seen.runs_own_loop, *names)
    if signature not in _announced:
        _announced.add(signature)
        wire.tell(seen)
