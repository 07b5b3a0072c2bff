"""Telling a supervised agent's processes from the user's, so that none decides for the user."""

import contextlib
import functools
import os

from mihari.probe.environment import MARKER
from mihari.words import MihariError


class AgentRefusedError(MihariError):
    def __init__(self) -> None:
        super().__init__(
            "This comes from a process of a supervised agent, which may only read or stop "
            "sessions. Ask the user to do it."
        )


def refuse_caller() -> None:
    if _is_this_process_supervised():
        raise AgentRefusedError


@functools.cache
def _is_this_process_supervised() -> bool:
    return is_supervised(os.getpid())


def is_supervised(pid: int) -> bool:
    """Whether a process is an agent's. It may drop the marker, but its keeper still has it."""
    import psutil

    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in (process, *process.parents()):
            with contextlib.suppress(psutil.Error, OSError):
                if MARKER in each.environ():
                    return True
    return False
