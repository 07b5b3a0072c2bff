"""Running the user's file, as a script or as a module that holds an agent."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from . import adapters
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
    file = Path(start.file or "")
    sys.argv = [str(file), *start.args]
    sys.path.insert(0, str(file.parent))
    if start.attribute:
        _run(_named(_execute(file, _module_name(file)), file, start.attribute))
    else:
        _execute(file, "__main__")


def _module_name(file: Path) -> str:
    """The name to import a file as: in a package its full name, so that relative imports work."""
    parts, root = [file.stem], file.parent
    while (root / "__init__.py").exists() and root.name.isidentifier():
        parts.insert(0, root.name)
        root = root.parent
    if root != file.parent:
        sys.path.insert(1, str(root))
    name = ".".join(parts)
    return f"{name}_agent" if name in sys.modules or name in sys.stdlib_module_names else name


def _execute(file: Path, name: str) -> ModuleType:
    # Compiled afresh: a cached .pyc can miss an edit made within the same second.
    code = compile(file.read_bytes(), str(file), "exec", dont_inherit=True)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    module.__package__ = name.rpartition(".")[0] or None
    module.__loader__ = SourceFileLoader(name, str(file))
    exec(code, module.__dict__)
    return module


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
