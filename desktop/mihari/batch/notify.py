"""The user's own command, told when a person is needed and at the end.

All that it is told is on its standard input: no text of a task reaches a shell.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec

from mihari.agents.keys import known_keys
from mihari.batch import export
from mihari.batch.report import Report
from mihari.render.masking import Masker
from mihari.words import MihariError, Words, say

_QUIET_SECONDS = 600.0
"""Tasks that come to wait within this time share one notice."""
_TIMEOUT = 60


class Notifier:
    def __init__(self, command: str, warn: Callable[[Words], None]) -> None:
        self._command, self._warn = command, warn
        self._in_turn = ThreadPoolExecutor(1)  # A slow command must not hold up the tasks.
        self._told: set[int] = set()
        self._quiet_until = 0.0

    def look(self, report: Report) -> None:
        if self._command and report.counts["waiting"] and time.monotonic() >= self._quiet_until:
            self._tell_of_waiting(report)

    def ended(self, report: Report) -> None:
        """Returns once the command has had every notice."""
        if not self._told:
            self._tell_of_waiting(report)
        self._send("ended", export.summary_of(report))
        self._in_turn.shutdown()

    def refused(self, error: MihariError) -> None:
        """The batch did not start, which would otherwise be found in the morning."""
        self._send("refused", {"text": Masker(known_keys(())).text(str(error))})
        self._in_turn.shutdown()

    def _tell_of_waiting(self, report: Report) -> None:
        waiting = {task.number for task in report.tasks if task.status == "waiting"}
        if waiting - self._told:
            self._told |= waiting
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            self._send("waiting", export.summary_of(report))

    def _send(self, event: str, notice: dict[str, Any]) -> None:
        if self._command:
            self._in_turn.submit(self._run, msgspec.json.encode({"event": event} | notice) + b"\n")

    def _run(self, notice: bytes) -> None:
        try:
            subprocess.run(
                self._command,
                shell=True,
                input=notice,
                stdout=sys.stderr,
                timeout=_TIMEOUT,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            self._warn(say("The notify command failed: {cause}", cause=str(error)))
