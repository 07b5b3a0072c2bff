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


def attach(subprocess: ModuleType) -> None:
    wrap(subprocess.Popen, "__init__", _start)


def _start(original: Method, child: Any, *args: object, **options: Any) -> None:
    given = os.environ if options.get("env") is None else options["env"]
    variables = {os.fsdecode(name): value for name, value in given.items()}
    needed = _needed_beside(variables)
    if any(variables.get(name) != value for name, value in needed.items()):
        options["env"] = {**variables, **needed}
    original(child, *args, **options)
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
