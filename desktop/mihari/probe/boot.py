"""What every Python of the agent's process tree does at its start: it sets hooks, and waits.

The rest of the probe is loaded once a model or a framework is used. Until then nothing slow may be
imported, not even `typing`, and the code must run on Python 3.7.
"""

from __future__ import annotations

import _thread
import builtins
import os
import sys

from . import environment
from .kit.import_hooks import after_import, before_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

_SIGNS_OF_AN_AGENT = (
    *("strands", "strands_tools", "langchain_core", "langgraph", "pydantic_ai", "agents"),
    *("openai", "anthropic", "ollama", "litellm"),
)
_HOOKED_BY = {
    "subprocess": "children",
    "uvloop": "children",
    "botocore.auth": "api.signing",
    **dict.fromkeys(("httpx", "httpx2", "urllib3", "aiohttp"), "api.hooks"),
}

is_main = environment.MAIN in os.environ
"""Whether Mihari itself started this Python, to run a script or an agent by name."""
inherited = {name: value for name, value in os.environ.items() if name.startswith("MIHARI_")}
"""A copy, since the program may clear its environment."""
reads_from_person = environment.has_session_input() and environment.CALL not in inherited
"""Not in a command that a tool runs, which would wait where it now finds its input empty."""
native_input = builtins.input
start_native_thread = _thread.start_new_thread
"""gevent replaces it with one that starts a greenlet."""


def start() -> None:
    os.environ.pop(environment.MAIN, None)
    _keep_python_path()
    for name in ("execve", "spawnve", "posix_spawn", "posix_spawnp"):
        if hasattr(os, name):
            setattr(os, name, _passing_probe_on(getattr(os, name), 3 if name == "spawnve" else 2))
    after_import("blockbuster.blockbuster", _allow_blocking)
    for library, hook in _HOOKED_BY.items():
        after_import(library, _attaching(hook))
    for package in _SIGNS_OF_AN_AGENT:
        before_import(package, lambda: loaded("process"))
    if environment.has_session_output() and not os.isatty(1):
        # At each line, so that what is printed keeps its place among the calls.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)  # type: ignore[union-attr]
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    if reads_from_person:
        builtins.input = lambda prompt="": loaded("console").read_line(prompt)
        after_import("getpass", _take_over_getpass)
        after_import("prompt_toolkit", lambda module: loaded("console").attach_to_toolkit(module))
    if is_main:
        loaded("process").begin_as_main()


def loaded(name: str) -> Any:
    """One of the probe's modules, once the whole probe is attached to this process."""
    if sys.version_info < (3, 10):  # noqa: UP036
        why = f"Mihari needs Python 3.10 or newer to run an agent, and {sys.executable} is older.\n"
        os.write(2, why.encode(errors="replace"))
        os._exit(1)
    _module("process").attach()
    return _module(name)


def _module(name: str) -> Any:
    return __import__(f"{__package__}.{name}", fromlist=["attach"])


def _attaching(hook: str) -> Callable[[ModuleType], None]:
    return lambda library: _module(hook).attach(library)


def _take_over_getpass(module: Any) -> None:
    native = module.getpass

    def getpass(prompt: str = "Password: ", stream: object = None, **options: object) -> str:
        console = loaded("console")
        return str(console.read_password(prompt, lambda: native(prompt, stream, **options)))

    module.getpass = getpass


def _allow_blocking(blockbuster: Any) -> None:
    """`langgraph dev` raises at any blocking call in its event loop, and the probe makes some."""
    blockbuster.BlockBusterFunction.activate = lambda self: self


def _passing_probe_on(start: Callable[..., object], place: int) -> Callable[..., object]:
    """For a function that starts a program with the environment at this place of its arguments."""

    def start_with_probe(*args: Any, **options: Any) -> object:
        with_probe = _module("children").with_probe
        if len(args) > place:
            args = (*args[:place], with_probe(args[place]), *args[place + 1 :])
        elif "env" in options:
            options["env"] = with_probe(options["env"])
        return start(*args, **options)

    return start_with_probe


def _keep_python_path() -> None:
    """Keep the probe on the PYTHONPATH of children, whatever the program does to its own."""
    putenv, unsetenv = os.putenv, os.unsetenv

    def put(name: Any, value: Any) -> None:
        if os.fsdecode(name) == "PYTHONPATH":
            value = environment.with_startup_folder(os.fsdecode(value))
        putenv(name, value)

    def unset(name: Any) -> None:
        if os.fsdecode(name) == "PYTHONPATH":
            put(name, "")
        elif os.fsdecode(name) != environment.ADDRESS:
            unsetenv(name)

    os.putenv, os.unsetenv = put, unset
