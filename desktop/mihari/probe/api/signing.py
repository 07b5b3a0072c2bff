"""Signing a request to Bedrock again. Its signature covers the body, which the gate may change."""

from __future__ import annotations

import sys
from collections import OrderedDict
from types import ModuleType
from typing import Any

from ..kit.wrapping import Method, wrap

_REMEMBERED = 256
_MADE_BY_SIGNER = ("authorization", "x-amz-date", "x-amz-content-sha256")

_signers: OrderedDict[str, tuple[Any, str, list[str]]] = OrderedDict()
"""By signature: what made it, and the request's URL and headers."""


def attach(botocore_auth: ModuleType) -> None:
    """boto3, LiteLLM and Anthropic's client all sign with this class."""
    wrap(botocore_auth.SigV4Auth, "add_auth", _remember)


def _remember(original: Method, signer: object, request: Any) -> None:
    original(signer, request)
    if "bedrock" in getattr(signer, "_service_name", ""):
        names = [name.lower() for name in request.headers]
        _signers[request.headers.get("Authorization")] = signer, request.url, names
        if len(_signers) > _REMEMBERED:
            _signers.popitem(last=False)


def signed_again(headers: dict[str, str], content: bytes) -> dict[str, str]:
    """`headers` have their names in lower case."""
    if (found := _signers.get(headers.get("authorization", ""))) is None:
        return headers
    signer, url, names = found
    signed = {k: v for k, v in headers.items() if k in names and k not in _MADE_BY_SIGNER}
    request = sys.modules["botocore.awsrequest"].AWSRequest("POST", url, signed, content)
    signer.add_auth(request)
    kept = {name: value for name, value in headers.items() if name not in _MADE_BY_SIGNER}
    return kept | {name.lower(): value for name, value in request.headers.items()}
