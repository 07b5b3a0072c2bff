"""Which Python runs an agent."""

import os
import shutil
import sys
from pathlib import Path

from mihari.words import MihariError

_IN_VENV = Path("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def named_python(given: str, base: Path) -> str:
    """An interpreter, a virtual environment's folder, or a command on the PATH."""
    path = base / Path(given).expanduser()
    found = shutil.which(str(path / _IN_VENV if path.is_dir() else path)) or shutil.which(given)
    if not found:
        raise MihariError("There is no Python at {path}.", path=given)
    return os.path.abspath(found)  # Not resolved: a link is what makes it a virtual environment.


def python_for(file: Path) -> str:
    """That of a `.venv` beside or above the file, else Mihari's own."""
    for folder in file.parents:
        if (python := folder / ".venv" / _IN_VENV).exists():
            return str(python)
    return sys.executable
