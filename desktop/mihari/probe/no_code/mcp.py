"""A definition's MCP servers, started side by side. The keeper ends them with the agent."""

import asyncio
import contextlib
import logging
import os
import sys
import threading
from collections import deque
from concurrent.futures import Future, InvalidStateError, as_completed, wait
from typing import Any

from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from strands.tools.mcp import MCPClient
from strands.types.tools import AgentTool

from ..kit.reporting import CannotRun, say
from ..protocol import ServerPlan

_LONGEST_LINE = 1 << 16
_LONGEST_QUOTE = 400


def start_servers(plans: list[ServerPlan]) -> list[AgentTool]:
    """Start the servers, and return their tools. The first to fail is reported at once."""
    for name in ("mcp", "strands.tools.mcp"):  # Their tracebacks would quote addresses and keys.
        logging.getLogger(name).addHandler(logging.NullHandler())
    servers = [_Server(plan) for plan in plans]
    for started in as_completed([server.tools for server in servers]):
        started.result()
    return [tool for server in servers for tool in server.tools.result()]


class _Server:
    def __init__(self, plan: ServerPlan) -> None:
        self.tools: Future[list[AgentTool]] = Future()
        self._plan = plan
        self._output: deque[str] = deque(maxlen=20)
        self._listener: threading.Thread | None = None
        self._client = self._connect()
        for work in (self._start, self._keep_time):
            threading.Thread(target=work, daemon=True).start()

    def _connect(self) -> MCPClient:
        plan = self._plan
        filters: Any = {"rejected": plan.without}
        if plan.only is not None:
            filters["allowed"] = plan.only
        common: dict[str, Any] = {
            "startup_timeout": plan.timeout + 60,
            "prefix": plan.prefix,
            "tool_filters": filters,
        }
        if plan.command:
            command = StdioServerParameters(
                command=plan.command, args=plan.args, env=plan.env, cwd=plan.cwd
            )
            read_end, write_end = os.pipe()
            self._errors = open(write_end, "w")  # noqa: SIM115  It lasts as long as the server.
            self._listener = threading.Thread(target=self._listen, args=[read_end], daemon=True)
            self._listener.start()
            return MCPClient(lambda: stdio_client(command, self._errors), **common)
        if plan.sse:
            return MCPClient(lambda: sse_client(plan.url, headers=plan.headers), **common)
        return MCPClient(url=plan.url, headers=plan.headers, **common)

    def _start(self) -> None:
        try:
            self.tools.set_result(list(asyncio.run(self._client.load_tools())))
        except Exception as error:
            self._fail(error)

    def _keep_time(self) -> None:
        """Fail once a server's time is up.

        At its own timeout, the SDK waits for ever for a silent server to end.
        """
        if not wait([self.tools], self._plan.timeout).done:
            self._fail(TimeoutError())

    def _fail(self, error: BaseException) -> None:
        with contextlib.suppress(InvalidStateError):
            self.tools.set_exception(self._explained(error))

    def _listen(self, read_end: int) -> None:
        is_start = True
        with open(read_end, encoding="utf-8", errors="replace") as pipe:
            while line := pipe.readline(_LONGEST_LINE):
                if self.tools.done():
                    sys.stderr.write(f"[{self._plan.name}] {line}" if is_start else line)
                elif is_start:
                    self._output.append(_shortened(line.rstrip()))
                is_start = line.endswith("\n")

    def _explained(self, error: BaseException) -> CannotRun:
        plan = self._plan
        if self._listener:
            self._errors.close()
            self._listener.join(0.5)
        root, name = _root_of(error), plan.name
        if isinstance(root, FileNotFoundError):
            missing = plan.command if os.path.isdir(plan.cwd) else plan.cwd
            return CannotRun(
                say(
                    "The MCP server {name} needs {path}, which was not found.",
                    name=name,
                    path=missing,
                ),
                advice=say("Install it, or give its whole path. Its arguments go in `args`."),
            )
        output = "".join(f"\n  {line}" for line in list(self._output))
        if isinstance(root, TimeoutError):
            cause = say(
                "The MCP server {name} did not answer in {seconds} seconds.{output}",
                name=name,
                seconds=f"{plan.timeout:g}",
                output=output,
            )
            return CannotRun(
                cause, say("Check that it is an MCP server, or raise startup_timeout.")
            )
        reason = (str(root) or type(root).__name__) + output
        cause = say("The MCP server {name} did not start: {cause}", name=name, cause=reason)
        if plan.command:
            return CannotRun(
                cause, say("Check its command, args and env, or try it in a terminal.")
            )
        return CannotRun(cause, say("Check its url and headers, and that it is running."))


def _shortened(line: str) -> str:
    """Cut text at a space, since the supervisor would not know part of a key for one."""
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE].rpartition(" ")[0] + " …"


def _root_of(error: BaseException) -> BaseException:
    """What lies under the SDK's wrappers and the task groups' bundles."""
    if bundled := getattr(error, "exceptions", None):
        return _root_of(bundled[0])
    wrapper = type(error).__module__.startswith("strands")
    return _root_of(error.__cause__) if wrapper and error.__cause__ else error
