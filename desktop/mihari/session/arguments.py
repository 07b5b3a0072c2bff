"""A call's arguments: their values, and the names by which commands and paths are known."""

import re
from collections.abc import Iterator
from typing import Any

_SEPARATORS = re.compile(r"[\s_-]")


def name_key(name: str) -> str:
    """The same for `file_path`, `filePath`, `FilePath` and `file-path`."""
    return _SEPARATORS.sub("", name).lower()


def _keys(*names: str) -> frozenset[str]:
    return frozenset(map(name_key, names))


COMMAND_KEYS = _keys("command", "commands", "cmd", "command_line", "shell_command", "script")
FOLDER_KEYS = _keys("cwd", "work_dir", "working_dir", "working_directory")
PATH_KEYS = FOLDER_KEYS | _keys(
    *("path", "paths", "file", "files", "file_name", "file_names", "file_path", "file_paths"),
    *("dir", "directory", "folder", "source", "src", "destination", "dest", "dst"),
    *("target_path", "source_path", "destination_path", "old_path", "new_path", "input_path"),
    *("output_path", "output_file"),
)


def is_command(name: str) -> bool:
    return name_key(name) in COMMAND_KEYS


def is_working_folder(name: str) -> bool:
    return name_key(name) in FOLDER_KEYS


def is_path(name: str) -> bool:
    return name_key(name) in PATH_KEYS


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each with the name of the nearest field around it. Not recursive: nesting may be deep."""
    pending = [("", value)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list):
            pending += [(name, item) for item in reversed(value)]
        else:
            yield name, value
