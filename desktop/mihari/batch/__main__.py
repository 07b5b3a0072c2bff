"""A runner in the background. It reads an order, and replies once it has taken the batch."""

import contextlib
import os
import sys

import msgspec

from mihari.batch import export, preflight
from mihari.batch.control import Load, Reply
from mihari.batch.orders import Order
from mihari.batch.runner import Runner
from mihari.words import MihariError


def _reply(reply: Reply) -> None:
    with contextlib.suppress(OSError), open(os.dup(1), "wb") as asker:  # It may have gone.
        asker.write(msgspec.json.encode(reply) + b"\n")


def main() -> None:
    message = msgspec.json.decode(sys.stdin.buffer.readline(), type=Order | Load)
    try:
        if isinstance(message, Load):
            _reply(Reply(tools=preflight.load_tools(message.header, message.prompt)))
        else:
            runner = Runner(message)
            _reply(Reply())
            report = runner.run()
            try:
                if not message.began.waking:  # A later batch may have written that file since.
                    export.deliver(report)
            finally:
                runner.notifier.ended(report)
    except MihariError as error:
        _reply(Reply(error.words))


if __name__ == "__main__":
    main()
