"""A user's desk for tests: agent files, the real command line, and what the agents really did."""

import contextlib
import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass

import psutil

from mihari.session import journal, lock
from mihari.session.store import Store
from mihari.supervisor import control

PRELUDE = """\
import asyncio, os, sys, time
from strands import Agent, ToolContext, tool
from strands.hooks import *
from scripted_model import Scripted, call, effect, steps_taken, wait_for
"""


def eventually(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never came true: {condition}"
        time.sleep(0.01)
    return value


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def outcomes(self):
        return [(call["tool"], call["outcome"]) for call in self.json["calls"]]


class Bench:
    """The `mihari` fixture. Calling it runs the command line to its end."""

    def __init__(self, folder, logs):
        self.folder, self.logs = folder, logs

    def agent(self, code, name="agent.py", prelude=PRELUDE):
        """Write an agent's file, and return its `file.py:agent`."""
        (self.folder / name).write_text(prelude + textwrap.dedent(code), encoding="utf-8")
        return f"{self.folder / name}:agent"

    def start(self, *args, **popen):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-P", "-m", "mihari", *map(str, args)]
        return subprocess.Popen(command, cwd=self.folder, encoding="utf-8", **pipes | popen)

    def finish(self, process):
        out, err = process.communicate(timeout=100)
        return Finished(process.returncode, out, err)

    def __call__(self, *args, **popen):
        return self.finish(self.start(*args, **popen))

    @property
    def latest(self):
        """The folder of the newest session."""
        return Store().root / eventually(Store().summaries)[0].id

    def session(self, folder=None):
        return journal.load(folder or self.latest)

    def questions(self, count=1):
        """Wait until the newest session has this many."""
        return eventually(lambda: len(found := self.session().questions) == count and found)

    def answer(self, *words):
        """The one question that comes next, which is returned."""
        [question] = self.questions()
        assert self("answer", self.latest.name, *words).code == 0
        return question

    def parked_at(self, count, *args):
        """Unlike `--no-wait`, this parks only once all of several parallel calls have asked."""
        running = self.start(*args)
        questions = self.questions(count)
        control.park(self.latest)
        assert self.finish(running).code == 5
        return questions

    def finished(self):
        """Wait until the newest session has no process, and show it."""
        folder = self.latest
        eventually(lambda: not lock.is_held(folder))
        return self("show", folder.name, "--json")

    def _log(self, name):
        path = self.logs / name
        lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    @property
    def effects(self):
        return self._log("effects")

    @property
    def requests(self):
        """What scripted models were sent: `messages` and `tools`."""
        return self._log("requests")

    def last_request_text(self):
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def release(self, name):
        (self.logs / name).touch()

    def processes(self):
        """This test's own living processes, known by the environment that it gave them."""
        found = []
        for process in psutil.process_iter():
            try:
                is_ours = process.environ().get("TEST_LOGS") == str(self.logs)
            except psutil.Error:
                continue
            if is_ours and process.pid != os.getpid():
                found.append(process)
        return found

    def kill_all(self):
        """Until none is left, as one may start another meanwhile."""

        def none_left():
            for process in (found := self.processes()):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            return not found

        eventually(none_left)
