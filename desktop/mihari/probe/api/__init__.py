"""The gate at the model's API, which every agent must cross, on any framework or none."""

import functools
from importlib import import_module
from types import ModuleType

from ..kit.wrapping import after_import

_ATTACHED_BY = {
    "httpx": "clients.httpx",
    "httpx2": "clients.httpx",
    "urllib3": "clients.urllib3",
    "aiohttp": "clients.aiohttp",
    "botocore.auth": "signing",
}


def watch() -> None:
    for library, module in _ATTACHED_BY.items():
        after_import(library, functools.partial(_attach, module))


def _attach(module: str, library: ModuleType) -> None:
    import_module(f"{__name__}.{module}").attach(library)
