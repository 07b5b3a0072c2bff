"""Starting a child process: whatever environment it is given, it must find the probe."""

from __future__ import annotations

import contextlib
import os
import sys

from . import boot, environment
from .kit.wrapping import Method, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_PASSED_ON = (environment.MARKER, environment.ADDRESS, environment.CALL)


def attach(library: ModuleType) -> None:
    if library.__name__ == "uvloop":  # It starts processes by itself.
        for name in ("subprocess_exec", "subprocess_shell"):
            wrap(library.Loop, name, _start)
    else:
        wrap(library.Popen, "__init__", _start_and_tell_keeper)


def with_probe(given: Any) -> Any:
    """The environment that a child is given, with whatever it lacks. None stands for our own."""
    variables = {os.fsdecode(k): v for k, v in (os.environ if given is None else given).items()}
    needed = _needed_beside(variables)
    is_whole = all(variables.get(name) == value for name, value in needed.items())
    return given if is_whole else {**variables, **needed}


def _start(original: Method, starter: object, *args: object, **options: Any) -> object:
    if (variables := with_probe(options.get("env"))) is not None:
        options["env"] = variables
    return original(starter, *args, **options)


def _start_and_tell_keeper(original: Method, child: Any, *args: object, **options: Any) -> None:
    _start(original, child, *args, **options)
    _tell_keeper(child.pid)


def _needed_beside(variables: dict[str, Any]) -> dict[str, str]:
    needed = {name: boot.inherited[name] for name in _PASSED_ON if name in boot.inherited}
    path = os.fsdecode(variables.get("PYTHONPATH", ""))
    needed["PYTHONPATH"] = environment.with_startup_folder(path)
    scope = sys.modules.get(f"{__package__}.kit.scope")  # Until it is loaded, no call is running.
    call = scope.current_call() if scope else None
    return {**needed, environment.CALL: call.id} if call else needed


def _tell_keeper(pid: int) -> None:
    """Where the system won't hand the keeper orphans, it follows each child's process group.

    A shell's `sleep 100 &` outlives the shell, but stays in the shell's group.
    """
    descriptor, _, inode = boot.inherited.get("MIHARI_CHILDREN", "").partition(" ")
    with contextlib.suppress(OSError):
        if descriptor and os.fstat(int(descriptor)).st_ino == int(inode):  # Else it was closed.
            os.write(int(descriptor), b"%d\n" % pid)
