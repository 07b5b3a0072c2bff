import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.agents.test_providers import journals
from tests.support.mock_providers import call

SERVER = str(Path(__file__).with_name("orders_server.py"))
TOKEN = "orders-token-81c2"


@pytest.fixture
def with_servers(define, project):
    def write(**servers):
        (project / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        (project / ".env").write_text(f"ORDERS={TOKEN}")  # No name that says it is a key.
        return define('mcp_servers = "mcp.json"\nallow = ["*"]', "ollama")

    return write


@pytest.fixture
def http_server():
    with subprocess.Popen([sys.executable, SERVER, TOKEN], stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
        finally:
            server.kill()


def test_real_servers_answer_and_none_is_left(mihari, mock, project, with_servers, http_server):
    local = {"command": sys.executable, "args": [SERVER], "disabledTools": ["cancel_order"]}
    local["env"] = {"ORDERS_TOKEN": "${env:ORDERS}"}
    web = {"url": http_server, "headers": {"X-Token": "${ORDERS}"}}
    twins = mihari("run", with_servers(local=local, web=web), "Find 7.")
    assert twins.code == 1 and "Two tools are called find_order" in twins.err

    mock.play([[call("find_order", id="7"), call("web_cancel_order", id="8")], "Done."])
    done = mihari("run", with_servers(local=local, web=web | {"prefix": "web"}), "Go.", "--json")
    assert [each["result"] for each in done.json["calls"]] == [
        "Order 7 has shipped (with a token, in project).",
        "Order 8 is cancelled.",
    ]
    assert mock.requests[0].tools == ["find_order", "web_find_order", "web_cancel_order"]
    assert not psutil.pid_exists(int((project / "server.pid").read_text()))
    assert "[local] Looking up 7 with [masked]" in journals()
    assert TOKEN not in journals() + done.err + json.dumps([each.body for each in mock.requests])


# The first line is too long to quote whole, and the token lies across the limit.
CRASH = "import os, sys; t = os.environ['T']; sys.exit(f'{t:>408}\\nBad token: {t}')"
SILENT = {"command": sys.executable, "args": ["-c", "import time; time.sleep(300)"]}


@pytest.mark.parametrize(
    ("server", "expected"),
    [
        ({"command": sys.executable, "args": ["-c", CRASH]}, "Bad token: [masked]"),
        ({"command": "no-such-program"}, "needs no-such-program, which was not found"),
        (SILENT | {"startup_timeout": 0.2}, "did not answer in 0.2 seconds"),
        ({"url": "http://127.0.0.1:9/mcp?key=${ORDERS}"}, "Check its url"),
    ],
)
def test_a_server_that_fails_is_named_without_waiting_for_others(
    mihari, mock, with_servers, server, expected
):
    slow = SILENT | {"startup_timeout": 3600}
    agent = with_servers(slow=slow, orders=server | {"env": {"T": "${ORDERS}"}})
    failed = mihari("run", agent, "Go.")
    assert failed.code == 1 and "The MCP server orders" in failed.err and expected in failed.err
    assert (mihari.processes(), mock.requests) == ([], [])
    assert TOKEN[:8] not in journals() + failed.out + failed.err
