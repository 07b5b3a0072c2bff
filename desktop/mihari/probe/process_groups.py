"""Telling the keeper of each child, where the system won't hand it the agent's orphans.

A shell's `sleep 100 &` outlives the shell, but stays in the shell's process group.
"""

import contextlib
import os
import subprocess

from .kit.wrapping import Method, wrap


def report_new_ones() -> None:
    if not (given := os.environ.pop("MIHARI_CHILDREN", "")):
        return
    to_keeper = int(given)
    os.set_inheritable(to_keeper, False)

    def start(
        original: Method, child: "subprocess.Popen[bytes]", *args: object, **options: object
    ) -> None:
        original(child, *args, **options)
        with contextlib.suppress(OSError):
            os.write(to_keeper, b"%d\n" % child.pid)

    wrap(subprocess.Popen, "__init__", start)
