"""Watching the HTTP libraries. Only a request that may be for a model loads the gate itself."""

from __future__ import annotations

import contextvars
import re

from .. import boot
from ..kit.wrapping import Method, wrap
from . import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

is_sending = contextvars.ContextVar("mihari_is_sending", default=False)
"""Set while the gate itself sends: one client may go through another, or call itself to retry."""

_ANY_PATH = "|".join(rf"{path}/?(?:\?|$)" for path in paths.ALL)


def attach(library: ModuleType) -> None:
    if not hasattr(library, "__path__"):  # It is a file of the user's that has the same name.
        return
    try:
        if library.__name__ == "urllib3":
            wrap(library.HTTPConnectionPool, "urlopen", _by_method_and_url("urllib3"))
        elif library.__name__ == "aiohttp":
            wrap(library.ClientSession, "_request", _by_method_and_url("aiohttp"))
        else:
            wrap(library.Client, "_send_single_request", _send)
            wrap(library.AsyncClient, "_send_single_request", _send_async)
    except AttributeError:
        with boot.loaded("kit.attaching").guarding(library.__name__):
            raise


def _may_be_for_model(method: str, url: object) -> bool:
    return (
        method.upper() == "POST" and not is_sending.get() and bool(re.search(_ANY_PATH, str(url)))
    )


def _by_method_and_url(library: str) -> Method:
    def request(original: Method, client: object, *args: Any, **options: Any) -> object:
        method = args[0] if args else options["method"]
        url = args[1] if len(args) > 1 else options.get("url") or options.get("str_or_url")
        if _may_be_for_model(method, url):
            return boot.loaded(f"api.clients.{library}").send(original, client, *args, **options)
        return original(client, *args, **options)

    return request


def _send(original: Method, client: object, request: Any) -> object:
    if _may_be_for_model(request.method, request.url):
        return boot.loaded("api.clients.httpx").send(original, client, request)
    return original(client, request)


def _send_async(original: Method, client: object, request: Any) -> object:
    if _may_be_for_model(request.method, request.url):
        return boot.loaded("api.clients.httpx").send_async(original, client, request)
    return original(client, request)
