"""A supervisor in the background. It reads a request, and replies once the run has begun."""

import contextlib
import os
import sys

import msgspec

from mihari.batch.budget import budget_of
from mihari.supervisor.commands import Receipt, Request
from mihari.supervisor.control import AlreadyRunningError
from mihari.supervisor.run import Run
from mihari.words import MihariError


def _reply(receipt: Receipt) -> None:
    with contextlib.suppress(OSError):  # Whoever asked may have gone, and the run goes on.
        os.write(sys.stdout.fileno(), msgspec.json.encode(receipt) + b"\n")


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.readline(), type=Request)
    try:
        Run(request, budget_of).run(on_started=lambda: _reply(Receipt()))
    except MihariError as error:
        _reply(Receipt(error.words, too_late=isinstance(error, AlreadyRunningError)))


if __name__ == "__main__":
    main()
