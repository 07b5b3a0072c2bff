"""The process behind Test connection: a model's plan in, one line of JSON out."""

import asyncio
import json
import os
import sys

from strands.types.content import Messages
from strands.types.tools import ToolSpec

from ..protocol import ModelPlan
from .providers import make_model

_ASK: Messages = [{"role": "user", "content": [{"text": "Call the ping tool with word=hello."}]}]
_PING: ToolSpec = {
    "name": "ping",
    "description": "Checks the connection.",
    "inputSchema": {
        "json": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
    },
}
_LONGEST_REPLY = 2000


async def _ask(plan: ModelPlan) -> dict[str, object]:
    text, called = "", False
    async for event in make_model(plan).stream(_ASK, [_PING]):
        if "contentBlockStart" in event:
            called |= "toolUse" in event["contentBlockStart"].get("start", {})
        if "contentBlockDelta" in event:
            text += event["contentBlockDelta"]["delta"].get("text", "")
        if len(text) > _LONGEST_REPLY:
            break
    return {"text": text, "called": called}


def _describe(error: BaseException) -> dict[str, object]:
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    return {
        "errors": [type(each).__name__ for each in chain],
        "message": str(error)[:_LONGEST_REPLY],
        "status": next(filter(None, map(_status, chain)), None),
    }


def _status(error: BaseException) -> object:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # As botocore has it.
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return getattr(error, "status_code", None)


def main() -> None:
    plan = ModelPlan(**json.load(sys.stdin.buffer))
    out, sys.stdout = sys.stdout, sys.stderr
    try:
        reply = asyncio.new_event_loop().run_until_complete(_ask(plan))
    except Exception as error:
        reply = _describe(error)
    print(json.dumps(reply), file=out, flush=True)
    os._exit(0)  # A client's thread may still be reading a reply that was cut short.


if __name__ == "__main__":
    main()
