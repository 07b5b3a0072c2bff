"""MCP servers, from the `mcpServers` JSON that other programs use too."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec

from mihari.agents.files import (
    check_arguments,
    check_path,
    convert,
    mistakes_in,
    parse_json,
    read_text,
)
from mihari.probe.protocol import ServerPlan
from mihari.words import MihariError

_SYNONYMS = {
    "transport": "type",
    "transportType": "type",
    "serverUrl": "url",
    "httpUrl": "url",
    "excludeTools": "disabledTools",
}
# Meant for other programs. What was approved there is not thereby approved here.
_IGNORED = {"autoApprove", "alwaysAllow", "trust", "timeout", "description", "name", "icon"}
_PLACEHOLDER = re.compile(r"\$\{(?:env:)?([^{}]+?)(?::-([^{}]*))?\}")
_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|credential|cookie", re.IGNORECASE)


class Server(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    command: str = ""
    args: tuple[str | int, ...] = ()
    env: dict[str, str | int | bool] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    disabled: bool = False
    prefix: str | None = None
    startup_timeout: float = 30
    include_tools: tuple[str, ...] | None = msgspec.field(default=None, name="includeTools")
    disabled_tools: tuple[str, ...] = msgspec.field(default=(), name="disabledTools")


Given = str | dict[str, Any] | None
"""The path of a JSON file, JSON itself, or a table."""


def file_of(given: Given, base: Path) -> Path | None:
    if not isinstance(given, str) or given.lstrip().startswith("{"):
        return None
    check_path("mcp_servers", given)
    return base / os.path.expanduser(given)


def read_servers(given: Given, base: Path) -> dict[str, Server]:
    if not isinstance(given, str):
        return _servers(given or {}, "mcp_servers")
    file = file_of(given, base)
    text = read_text(file) if file else given
    with mistakes_in(file or "mcp_servers"):
        whole = parse_json(text)
        if not isinstance(whole, dict):
            raise MihariError("It should begin {example}.", example='{"mcpServers": {…')
        key = next((key for key in ("mcpServers", "servers") if key in whole), "")
        return _servers(whole[key] if key else whole, key)


def _servers(table: object, key: str) -> dict[str, Server]:
    servers = {}
    for name, fields in convert(table, dict[str, dict[str, Any]], key).items():
        if fields.get("disabled") is not True:
            ours = {
                _SYNONYMS.get(field, field): value
                for field, value in fields.items()
                if field not in _IGNORED and value is not None
            }
            place = f"{key}.{name}" if key else name
            servers[name] = convert(ours, Server, place)
            with mistakes_in(place):
                _check(servers[name])
    return servers


def _check(server: Server) -> None:
    if bool(server.command) == bool(server.url):
        raise MihariError("A server needs either a command or a url.")
    if server.url and not server.url.lower().startswith(("http://", "https://", "${")):
        raise MihariError("The url should begin with http:// or https://.")
    if not 0 < server.startup_timeout <= 3600:
        raise MihariError("startup_timeout should be seconds, above 0 and at most 3600.")
    check_path("command", server.command)
    check_path("cwd", server.cwd)
    check_arguments(map(str, server.args))


def plan_server(
    name: str, server: Server, base: Path, folder: str, look_up: Callable[[str, bool], str]
) -> tuple[ServerPlan, list[str]]:
    """What the probe needs to start it, and the values in that which may be secret.

    `look_up` is told whether a variable may be missing.
    """
    places = {"workspaceFolder": folder, "userHome": str(Path.home())}
    secrets = []

    def value_of(found: re.Match[str]) -> str:
        if found[1] in places:
            return places[found[1]]
        if found[1].startswith("input:"):
            raise MihariError(
                "{placeholder} asks VS Code for a value. Name a variable instead, as in {example}.",
                placeholder=found[0],
                example="${MY_TOKEN}",
            )
        value = look_up(found[1], found[2] is not None)
        secrets.append(value)
        return value or found[2]

    def fill(value: str | int) -> str:
        text = value if isinstance(value, str) else str(value).lower()
        return _PLACEHOLDER.sub(value_of, text)

    env = {key: fill(value) for key, value in server.env.items()}
    headers = {key: fill(value).strip() for key, value in server.headers.items()}
    url = fill(server.url)
    plan = ServerPlan(
        name=name,
        command=os.path.expanduser(fill(server.command)),
        args=[fill(arg) for arg in server.args],
        env=env,
        cwd=str(base / os.path.expanduser(fill(server.cwd))),
        url=url,
        headers=headers,
        sse=server.type == "sse" or (not server.type and url.partition("?")[0].endswith("/sse")),
        prefix=server.prefix,
        timeout=server.startup_timeout,
        only=None if server.include_tools is None else list(server.include_tools),
        without=list(server.disabled_tools),
    )
    secrets += [value for key, value in (env | headers).items() if _SECRET_NAME.search(key)]
    secrets += [url, *(value.rpartition(" ")[2] for value in headers.values())]
    return plan, secrets
