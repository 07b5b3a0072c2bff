"""Agents that get into each state in which Stop must work. Each logs "there" on arriving."""

import textwrap

_AROUND = """
import subprocess
@tool
def work():
    "Work."
{tool}

async def think(messages):
    if "again" in str(messages[-1]):
        return "Back."
{model}

agent = Agent(model=Scripted(think), tools=[work])
"""

_STUBBORN = (
    "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); "
    "time.sleep(600)"
)
_ORPHANING = (
    "import subprocess, sys; "
    f"subprocess.Popen([sys.executable, '-c', {_STUBBORN!r}], start_new_session=True)"
)

MCP_SERVER = """
import time
from mcp.server.mcpserver import MCPServer
from scripted_model import effect
server = MCPServer("slow")
@server.tool()
def work() -> str:
    effect("there")
    time.sleep(600)
server.run()
"""


def _agent(tool="pass", model='return call("work")'):
    indent = "    "
    return _AROUND.format(tool=textwrap.indent(tool, indent), model=textwrap.indent(model, indent))


STATES = {
    "importing": 'if "AGAIN" not in os.environ:\n    effect("there"); time.sleep(600)\n' + _agent(),
    "model streaming": _agent(
        model='effect("there")\nreturn [(time.sleep(0.01) or f"{n * n} " for n in range(10**6))]'
    ),
    "model hung": _agent(model='effect("there"); time.sleep(600)'),
    "model backing off": _agent(
        model="from strands.types.exceptions import ModelThrottledException\n"
        'effect("there"); raise ModelThrottledException("slow down")'
    )
    + "from strands import ModelRetryStrategy\n"
    + "agent = Agent(model=agent.model, retry_strategy=ModelRetryStrategy(initial_delay=200))",
    "tool asleep": _agent('effect("there"); time.sleep(600)'),
    "tool holding the GIL": _agent(
        'import re; effect("there"); re.match("(a+)+$", "a" * 99 + "b")'
    ),
    "tool in native code": _agent(
        'import ctypes; effect("there")\n'
        'if sys.platform == "win32": ctypes.PyDLL("kernel32").Sleep(600_000)\n'
        "while True: ctypes.PyDLL(None).sleep(600)"
    ),
    "orphan that ignores SIGTERM": _agent(
        f'child = subprocess.Popen([sys.executable, "-c", {_ORPHANING!r}], stdout=-1)\n'
        'child.stdout.readline(); child.wait(); effect("there"); time.sleep(600)'
    ),
    "MCP server": _agent().replace(
        "agent = Agent(model=Scripted(think), tools=[work])",
        "from mcp import StdioServerParameters as Server, stdio_client\n"
        "from strands.tools.mcp import MCPClient\n"
        f"args = ['-c', {MCP_SERVER!r}]\n"
        "server = Server(command=sys.executable, args=args, env=dict(os.environ))\n"
        "agent = Agent(model=Scripted(think), tools=[MCPClient(lambda: stdio_client(server))])",
    ),
}
