"""What to do about a failed import, which has many causes besides a missing package."""

import re
import sys
from pathlib import Path

from mihari.probe.protocol import Raised
from mihari.session.options import AgentRef
from mihari.words import Words, say

_MISSING = re.compile(r"No module named '(\w+)[\w.]*'(; '[\w.]+' is not a package)?")
_CANNOT_IMPORT = re.compile(r"cannot import name '\w+' from (?:partially init\w+ module )?'(\w+)")
_INSTALLERS = {"uv": "uv sync", "poetry": "poetry install"}


def advice_on(raised: Raised, agent: AgentRef) -> Words | None:
    message = raised.message
    if "relative import" in message:
        return _for_relative_import(agent)
    if found := _MISSING.search(message):
        return _for_missing(found[1], agent, is_hidden=bool(found[2]))
    if not (found := _CANNOT_IMPORT.search(message)):
        return None
    if "site-packages" in message:
        return say(
            "The installed version of {name} doesn't have that. Install the version that the "
            "program was written for.",
            name=found[1],
        )
    if (own := _own_module(found[1], agent)) and own.is_file():
        return say(
            "That name was looked for in {file}. If the file is named like a library, rename it. "
            "If not, check the name, and that your modules don't import each other.",
            file=str(own),
        )
    return None


def _for_relative_import(agent: AgentRef) -> Words | None:
    if not agent.file or agent.attribute:
        return None
    file = Path(agent.file)
    root = next(each for each in file.parents[1:] if not (each / "__init__.py").exists())
    module = ".".join(file.with_suffix("").relative_to(root).parts).removesuffix(".__main__")
    return say(
        "The file is part of a package. In {folder}, run it with: mihari run -m {module}",
        folder=str(root),
        module=module,
    )


def _for_missing(name: str, agent: AgentRef, *, is_hidden: bool) -> Words | None:
    own = _own_module(name, agent)
    if own and (is_hidden or name in sys.stdlib_module_names):
        return say(
            "{file} is named like a library, and one hides the other. Rename it.", file=str(own)
        )
    if own:
        return say(
            "{name} is your own, in {folder}, where Python doesn't look or it lacks that module. "
            "Check the name, install the project, or add that folder to PYTHONPATH.",
            name=name,
            folder=str(own.parent),
        )
    if agent.python_from == "command":
        return say("Install the package for the Python that the command uses.")
    if command := _INSTALLERS.get(agent.python_from) or _installer_not_yet_run(agent):
        return say("Install the project's packages with: {command}", command=command)
    return say(
        "Install the package for {python}, or choose another Python with --python.",
        python=agent.python,
    )


def _nearby_folders(agent: AgentRef) -> list[Path]:
    beside = list(Path(agent.file).parents[:3]) if agent.file else []
    return [*beside, Path(agent.folder)]


def _own_module(name: str, agent: AgentRef) -> Path | None:
    folders = (each / inner for each in _nearby_folders(agent) for inner in ("", "src"))
    places = (folder / ending for folder in folders for ending in (f"{name}.py", name))
    return next((each for each in places if each.is_file() or any(each.glob("*.py"))), None)


def _installer_not_yet_run(agent: AgentRef) -> str | None:
    folders = _nearby_folders(agent) if agent.python_from == "mihari" else []
    locked = (name for name in _INSTALLERS for each in folders if (each / f"{name}.lock").exists())
    return _INSTALLERS.get(next(locked, ""))
