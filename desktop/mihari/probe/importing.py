"""Importing the file that holds an agent, as its own project would."""

import importlib
import importlib.util
import os
import re
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

_MARKS_OF_A_PROJECT = ("pyproject.toml", "setup.py", "langgraph.json", "requirements.txt")
_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+(\.+)", re.MULTILINE)


def import_agent(file: str | None, module: str | None, project_folders: list[str]) -> ModuleType:
    if not file:
        sys.path[:0] = project_folders
        return importlib.import_module(module or "")
    path = Path(file)
    root = _import_root(path)
    sys.path[:0] = dict.fromkeys([str(root), *project_folders])
    # Last, so that they hide nothing: a module may be named like its package, or like a library.
    others = (path.parent, Path.cwd(), *_project_folders(path))
    sys.path += [each for each in dict.fromkeys(map(str, others)) if each not in sys.path]
    *packages, stem = path.with_suffix("").relative_to(root).parts
    if not packages:
        return _execute(path, f"{stem}_agent" if _is_taken(stem) else stem)
    package = importlib.import_module(".".join(packages))
    if stem == "__init__":
        return package
    name = f"{package.__name__}.{stem}"
    if name not in sys.modules:  # Else the package has imported it, to offer what it holds.
        setattr(package, stem, _execute(path, name))
    return sys.modules[name]


def _import_root(file: Path) -> Path:
    """The folder above the file's outermost package. A package need have no `__init__.py`."""
    depth = max(map(len, _RELATIVE_IMPORT.findall(file.read_bytes())), default=0)
    on_path = {os.path.realpath(entry) for entry in sys.path}
    for level, folder in enumerate(file.parents):
        has_own_name = folder.name.isidentifier() and not _is_taken(folder.name)
        is_package = has_own_name and (folder / "__init__.py").exists()
        is_installed = level > 0 and str(folder) in on_path  # Even `src` may have an `__init__.py`.
        if level >= depth and (is_installed or not is_package):
            return folder
    return file.parent


def _is_taken(name: str) -> bool:
    return name in sys.modules or name in sys.stdlib_module_names


def _project_folders(file: Path) -> list[Path]:
    for folder in file.parents:
        if any((folder / mark).exists() for mark in _MARKS_OF_A_PROJECT):
            return [each for each in (folder, folder / "src") if each.is_dir()]
    return []


def _execute(file: Path, name: str) -> ModuleType:
    # Compiled afresh: a cached .pyc can miss an edit made within the same second.
    code = compile(file.read_bytes(), str(file), "exec", dont_inherit=True)
    spec = importlib.util.spec_from_file_location(
        name, file, loader=SourceFileLoader(name, str(file))
    )
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(code, module.__dict__)
    return module
