"""A real MCP server. With a token it serves HTTP, prints its port, and wants `X-Token: TOKEN`."""

import os
import socket
import sys
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("orders")


@server.tool()
def find_order(id: str) -> str:
    """Look an order up."""
    token = "with" if os.environ.get("ORDERS_TOKEN") else "without"
    print(f"Looking up {id} with {os.environ.get('ORDERS_TOKEN')}", file=sys.stderr, flush=True)
    return f"Order {id} has shipped ({token} a token, in {Path.cwd().name})."


@server.tool()
def cancel_order(id: str) -> str:
    """Cancel an order."""
    return f"Order {id} is cancelled."


def serve_http(token):
    import uvicorn
    from starlette.responses import Response

    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        known = scope["type"] != "http" or (b"x-token", token.encode()) in scope["headers"]
        await (app if known else Response(status_code=401))(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="error")).run([listener])


if sys.argv[1:]:
    serve_http(sys.argv[1])
else:
    Path("server.pid").write_text(str(os.getpid()))
    server.run()
