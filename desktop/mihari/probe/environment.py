"""The variables by which each process of a run finds the probe and the supervisor."""

from __future__ import annotations

import os

MARKER = "MIHARI_RUN"
"""Its value is one run's alone."""
ADDRESS = "MIHARI_WIRE"
MAIN = "MIHARI_MAIN"
"""Set for the Python that Mihari itself starts, which removes it."""
CALL = "MIHARI_CALL"
"""The tool call inside which the process was started."""
STREAMS = "MIHARI_STREAMS"
"""The identities of the standard input and output that Mihari gave the program."""
PIPED = "MIHARI_PIPED"
"""Set if that input holds data."""

STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "startup")


def with_startup_folder(python_path: str) -> str:
    others = python_path.split(os.pathsep) if python_path else []
    return os.pathsep.join([STARTUP_FOLDER, *(each for each in others if each != STARTUP_FOLDER)])


def identity(descriptor: int) -> str:
    """Text that is the same for each copy of an open file, in any process."""
    try:
        status = os.fstat(descriptor)
    except OSError:
        return ""
    return f"{status.st_mode >> 12}:{status.st_dev}:{status.st_ino}"


def has_session_input() -> bool:
    """Whether standard input is still Mihari's, and was not redirected on the way here."""
    return [identity(0)] == os.environ.get(STREAMS, "").split()[:1]


def has_session_output() -> bool:
    output = identity(1)
    is_certain = not output.endswith(":0") or has_session_input()  # Windows numbers no pipes.
    return is_certain and [output] == os.environ.get(STREAMS, "").split()[1:]
