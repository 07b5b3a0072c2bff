"""Which Python an agent runs on."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from mihari.agents.files import read_text
from mihari.session.options import PythonFrom
from mihari.words import MihariError

_IN_ENVIRONMENT = (
    ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python",)
)
_MARKS_OF_A_PROJECT = (".git", "pyproject.toml", "requirements.txt", "environment.yml")
_POETRY_SECONDS = 20


class Python(NamedTuple):
    path: str
    origin: PythonFrom


MIHARIS_OWN = Python(sys.executable, "mihari")


def named_python(given: str, base: Path) -> str:
    """An interpreter, an environment's folder, or a command on the PATH."""
    path = base / Path(given).expanduser()
    found = _python_in(path) or shutil.which(str(path)) or shutil.which(given)
    if not found:
        raise MihariError("There is no Python at {path}.", path=given)
    return os.path.abspath(found)  # Not resolved: a link is what makes it a virtual environment.


def python_for(folder: Path, *, from_shell: bool) -> Python:
    """The Python for code in this folder.

    In a shell, the activated environment is what `python` would mean. The window has only
    whichever was active when it was opened, so there the project's own comes first.
    """
    activated = _activated()
    if activated and from_shell:
        return activated
    projects = filter(
        None, (_of_project(each, each == folder) for each in (folder, *folder.parents))
    )
    return next(projects, None) or activated or MIHARIS_OWN


def _python_in(environment: Path | str | None) -> str | None:
    candidates = (Path(environment, name) for name in _IN_ENVIRONMENT) if environment else ()
    return next((str(each) for each in candidates if each.is_file()), None)


def _activated() -> Python | None:
    """Conda's base environment doesn't count: its installer activates that in every shell."""
    is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    folders = os.environ.get("VIRTUAL_ENV"), None if is_base else os.environ.get("CONDA_PREFIX")
    found = next(filter(None, map(_python_in, folders)), None)
    return Python(found, "activated") if found else None


def _of_project(folder: Path, is_beside: bool) -> Python | None:
    is_uv = (folder / "uv.lock").exists()
    names = [os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv"] if is_uv else [".venv"]
    if is_beside or any((folder / mark).exists() for mark in _MARKS_OF_A_PROJECT):
        names += ["venv", "env", ".conda"]  # Further up, these are likely some other project's.
    for name in names:
        if found := _python_in(folder / name):
            is_conda = (folder / name / "conda-meta").is_dir()
            return Python(found, "conda" if is_conda else "uv" if is_uv else "venv")
    if found := _of_poetry(folder):
        return Python(found, "poetry")
    return Python(found, "conda") if (found := _of_conda(folder)) else None


def _text_of(path: Path) -> str:
    with contextlib.suppress(MihariError):
        return read_text(path)
    return ""


def _of_poetry(folder: Path) -> str | None:
    """Ask Poetry itself, since its settings can put the environment anywhere."""
    if (
        not re.search(r"\[tool\.poetry|poetry.core", _text_of(folder / "pyproject.toml"))
        and not (folder / "poetry.lock").exists()
    ):
        return None
    search = os.pathsep.join([os.environ.get("PATH", ""), str(Path.home() / ".local/bin")])
    poetry = shutil.which("poetry", path=search)
    outside = {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        # With no plugins, as a project may bring its own, and nothing of it is to run yet.
        command = [poetry or "poetry", "--no-plugins", "env", "info", "--path"]
        done = subprocess.run(
            command,
            cwd=folder,
            env=outside,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_POETRY_SECONDS,
        )
        return _python_in(os.fsdecode(done.stdout).strip())
    return None


def _of_conda(folder: Path) -> str | None:
    """The environment that `environment.yml` names, among those that conda or mamba has made."""
    text = _text_of(folder / "environment.yml") or _text_of(folder / "environment.yaml")
    if not (name := re.search(r"""^name:\s*["']?([^\s"'#]+)""", text, re.MULTILINE)):
        return None
    known = [Path(line) for line in _text_of(Path.home() / ".conda/environments.txt").splitlines()]
    named = [each for each in reversed(known) if each.name == name[1]]
    roots = [
        os.environ.get("MAMBA_ROOT_PREFIX"),
        Path.home() / ".conda",
        Path.home() / "micromamba",
    ]
    named += [Path(root, "envs", name[1]) for root in roots if root]
    return next(filter(None, map(_python_in, named)), None)


def program_folders(python: str) -> list[str]:
    """Where an environment keeps its commands, to put first on the PATH as activating it would."""
    folder = Path(python).parent
    return [str(each) for each in (folder, folder / "Scripts") if each.is_dir()]
