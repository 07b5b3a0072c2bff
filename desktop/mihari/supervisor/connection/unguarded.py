"""Noticing a Python in the agent's tree that the probe can't have entered.

A shell that replaces PYTHONPATH leaves the probe out, and so does `python -I`, `-E` or `-S`.
"""

import contextlib
import itertools
import os
import re
import shlex
import threading
import time
from collections.abc import Callable

import psutil

from mihari.probe import environment
from mihari.session import records as r
from mihari.supervisor.connection import Broken, Event, Record
from mihari.words import say

_SECONDS_BETWEEN_LOOKS = 0.05
"""Far less than it takes to import a framework."""
_SECONDS_BEFORE_WARNING = 3.0
"""Installers and launchers ask such Pythons small things all the time."""
_PYTHON = re.compile(r"(python|pypy)[\d.]*\w?(\.exe)?", re.IGNORECASE)
_IGNORES_PYTHONPATH = re.compile(r"-[bBdiOPqsuvx]*[IES]")


class UnguardedWatch:
    """Ends the run if such a Python may be about to use a model. Of any other, it warns once."""

    def __init__(self, post: Callable[[Event], None]) -> None:
        self._post = post
        self._known = set(psutil.pids())
        self._suspects: dict[psutil.Process, float] = {}
        """The tree's processes that have been seen, and since when."""
        self._guarded: dict[psutil.Process, list[str]] = {}
        self._has_warned = False
        self._over = threading.Event()

    def start(self, keeper: int) -> None:
        threading.Thread(target=self._watch, args=[keeper], daemon=True).start()

    def stop(self) -> None:
        self._over.set()

    def _watch(self, keeper: int) -> None:
        while not self._over.wait(_SECONDS_BETWEEN_LOOKS):
            before, self._known = self._known, set(psutil.pids())
            for pid in self._known - before:
                with contextlib.suppress(psutil.Error):
                    process = psutil.Process(pid)
                    if any(each.pid == keeper for each in process.parents()):
                        self._suspects[process] = time.monotonic()
            for process in list(self._suspects):
                try:
                    self._examine(process)
                except (psutil.Error, OSError):
                    del self._suspects[process]
                    self._guarded.pop(process, None)

    def _examine(self, process: psutil.Process) -> None:
        command = process.cmdline()
        is_python = command and _PYTHON.fullmatch(os.path.basename(command[0]))
        if not is_python or self._guarded.get(process) == command:
            return  # Either may yet run another program in its place.
        variables = process.environ()
        if _is_guarded(command, variables):
            self._guarded[process] = command
            return
        shown = shlex.join(command)[:200]
        # Launchers and installers isolate their Pythons, and never give them a path of their own.
        has_own_path = bool(variables.get("PYTHONPATH")) and not _has_probe(variables)
        signs = ("pydantic_core", "_ssl") if has_own_path else ("pydantic_core",)
        # What a tool runs was allowed as a whole, and is often a test suite.
        if environment.CALL not in variables and _has_loaded(process, signs):
            cause = say(
                "Mihari can't guard this Python, so the run was ended: {command}", command=shown
            )
            advice = say(
                "It must keep the PYTHONPATH that it inherits. Write PYTHONPATH=src:$PYTHONPATH "
                "in place of PYTHONPATH=src, and start Python without -I, -E or -S."
            )
            self._post(Broken(r.Problem(cause, advice)))
            return
        is_lasting = time.monotonic() - self._suspects[process] > _SECONDS_BEFORE_WARNING
        if (has_own_path or is_lasting) and not self._has_warned:
            self._has_warned = True
            why = say(
                "Mihari can't see models or tools in this Python, which ignores the "
                "PYTHONPATH that it was given: {command}",
                command=shown,
            )
            self._post(Record(r.Notice(why, warning=True, is_gap=True)))


def _has_probe(variables: dict[str, str]) -> bool:
    folders = variables.get("PYTHONPATH", "").split(os.pathsep)
    return environment.STARTUP_FOLDER in folders and environment.ADDRESS in variables


def _is_guarded(command: list[str], variables: dict[str, str]) -> bool:
    flags = itertools.takewhile(lambda word: word.startswith("-"), command[1:])
    return _has_probe(variables) and not any(map(_IGNORES_PYTHONPATH.match, flags))


def _has_loaded(process: psutil.Process, libraries: tuple[str, ...]) -> bool:
    """Every framework loads pydantic, and every HTTP client ssl. macOS doesn't tell."""
    maps = process.memory_maps() if hasattr(process, "memory_maps") else []
    return any(name in os.path.basename(each.path) for each in maps for name in libraries)
