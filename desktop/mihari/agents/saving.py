"""Saving a definition among the user's agents."""

import re
from pathlib import Path

import msgspec

from mihari import places
from mihari.agents import catalog, keys
from mihari.agents.definition import Definition, check_definition
from mihari.agents.files import write_toml
from mihari.agents.resolve import agent_of
from mihari.guard.commands import folded
from mihari.words import MihariError

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def path_for(name: str) -> Path:
    """Where an agent of this name is, or would be. Case counts for nothing, as on many disks."""
    if not re.fullmatch(r"\w[\w ()・-]{0,59}", name) or _RESERVED_ON_WINDOWS.fullmatch(name):
        raise MihariError("Give a name of up to 60 letters, digits, spaces and hyphens.")
    same = [saved for saved in catalog.saved_names() if folded(saved) == folded(name)]
    return catalog.saved_file(same[0] if same else name)


def save_agent(name: str, definition: Definition, key: str = "") -> None:
    """Save a new definition, never over another. A `key` goes to the system keyring."""
    path = path_for(name)
    if path.exists():
        raise MihariError("There is already an agent called {name}.", name=path.stem)
    check_definition(definition, path.parent)
    agent_of(definition, path)
    if definition.tools and not definition.folder:  # It would work among the saved agents.
        raise MihariError("Choose a working folder for its tools.")
    limits = definition.choices()
    numbers = {name: limits.get(name) for name in ("max_iterations", "max_cost")}
    if key and (variable := definition.key_name()):
        keys.store_key(variable, key)
    try:
        places.private_folder(path.parent)
        path.touch(exist_ok=False)  # Claims the name, even against another window.
        write_toml(path, msgspec.structs.replace(definition, **numbers))
    except OSError as error:
        raise MihariError("{file}: {cause}", file=str(path), cause=error.strerror or "") from None
