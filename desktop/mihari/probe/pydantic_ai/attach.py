"""Every run goes through `Agent.iter`, and every tool, after all hooks, through `_raw_execute`."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator
from typing import Any

from pydantic_ai import Agent, ApprovalRequired, CallDeferred, DeferredToolRequests
from pydantic_ai.tool_manager import ToolManager
from pydantic_core import to_jsonable_python

from .. import protocol as p
from ..kit import invocations, scope
from ..kit.invocations import Invocation
from ..kit.wrapping import Method, wrap
from ..wire import awaited

_FRAMEWORK = "pydantic-ai"


def attach() -> None:
    wrap(Agent, "iter", _run)
    wrap(ToolManager, "for_run_step", _list_tools)
    wrap(ToolManager, "_raw_execute", _gate)


@contextlib.asynccontextmanager
async def _run(
    original: Method, agent: Any, user_prompt: Any = None, **options: Any
) -> AsyncIterator[object]:
    parts = [user_prompt] if isinstance(user_prompt, str) else user_prompt or []
    prompt = "\n".join(each for each in parts if isinstance(each, str))
    resumes = options.get("deferred_tool_results") is not None
    invocation = Invocation(_FRAMEWORK, None if resumes else prompt, agent.name or "")
    with scope.entered(invocation.scope), scope.cancelled_at_stop():
        async with original(agent, user_prompt, **options) as run:
            yield run
    if run.result is not None:
        output = run.result.output
        asked = output.approvals if isinstance(output, DeferredToolRequests) else []
        invocation.end(output, [(e, e.tool_call_id, e.tool_name, e.args_as_dict()) for e in asked])


async def _list_tools(original: Method, manager: object, *args: object, **options: object) -> Any:
    prepared = await original(manager, *args, **options)
    tools = prepared.tool_defs
    # An external tool is run by the program itself, so its calls are left to the API gate.
    gated = [
        p.Tool(each.name, each.description or "", "internal" if each.kind == "output" else "")
        for each in tools
        if each.kind != "external"
    ]
    invocations.offer(_FRAMEWORK, gated)
    if inside := scope.current():
        inside.answer_tools = [each.name for each in tools if each.kind == "output"]
    return prepared


async def _gate(original: Method, manager: object, validated: Any, **options: object) -> object:
    tool = validated.tool.tool_def
    if tool.kind == "output":
        return await original(manager, validated, **options)
    shown = to_jsonable_python(validated.validated_args, fallback=repr, bytes_mode="base64")
    call = invocations.call_for(scope.current(), validated.call.tool_call_id, tool.name, shown)
    call.description, call.schema = tool.description or "", tool.parameters_json_schema
    if refusal := await awaited(call.permission()):
        call.end("error", refusal)
        return refusal
    with invocations.running(call, (ApprovalRequired, CallDeferred)):
        if call.args != shown:
            edited = validated.tool.args_validator.validate_python(call.args)
            validated = dataclasses.replace(validated, validated_args=edited)
        result = await original(manager, validated, **options)
    return invocations.with_notes(call, result)
