"""A function tool is gated after its guardrails and hooks, and outside its timeout.

The SDK's shell, patch and computer tools are left to the gate at the API.
"""

import asyncio
import dataclasses
import json
import weakref
from typing import Any

from agents import Agent, FunctionTool, Handoff, RunState, handoff, tool
from agents.run import AgentRunner
from agents.run_internal import tool_execution

from .. import protocol as p
from ..api.codecs.base import parsed_args, text_of
from ..kit import attaching, invocations, scope
from ..kit.invocations import Invocation
from ..kit.wrapping import Method, wrap
from ..wire import awaited

_FRAMEWORK = "openai-agents"
_INVOKE = "_invoke_function_tool_with_metadata"

_first_agents: "weakref.WeakKeyDictionary[scope.Scope, tuple[object, str]]"
_first_agents = weakref.WeakKeyDictionary()
"""For each run, the agent that it began with and that one's label."""


def attach() -> None:
    attaching.require_names(tool, "_FunctionToolInvocationResult")
    wrap(AgentRunner, "run", _run)
    wrap(AgentRunner, "run_streamed", _run_streamed)
    wrap(Agent, "get_all_tools", _list_tools)
    invoke = getattr(tool_execution, _INVOKE)
    setattr(tool_execution, _INVOKE, lambda **options: _gate(invoke, **options))


def _begin(agent: Any, input: Any) -> Invocation:
    prompt = input if isinstance(input, str) else None
    if isinstance(input, list):
        prompt = text_of(input[-1].get("content")) if input else ""
    invocation = Invocation(_FRAMEWORK, None if isinstance(input, RunState) else prompt, agent.name)
    _first_agents[invocation.scope] = agent, invocation.scope.agent
    return invocation


def _end(invocation: Invocation, result: Any) -> None:
    asked = [
        (e, e.call_id or "", e.name or "", parsed_args(e.arguments)) for e in result.interruptions
    ]
    invocation.end(result.final_output, asked)


async def _run(
    original: Method, runner: object, starting_agent: object, input: object, **options: object
) -> object:
    invocation = _begin(starting_agent, input)
    with scope.entered(invocation.scope), scope.cancelled_at_stop():
        result = await original(runner, starting_agent, input, **options)
    _end(invocation, result)
    return result


def _run_streamed(
    original: Method, runner: object, starting_agent: object, input: object, **options: object
) -> object:
    invocation = _begin(starting_agent, input)
    with scope.entered(invocation.scope):  # The task that it starts keeps the scope.
        result = original(runner, starting_agent, input, **options)

    def on_done(task: "asyncio.Task[object]") -> None:
        if not (task.cancelled() or task.exception()):
            _end(invocation, result)

    result.run_loop_task.add_done_callback(on_done)
    return result


async def _list_tools(original: Method, agent: Any, *args: object, **options: object) -> Any:
    """It is called before each of an agent's model calls, and so after a hand-off too."""
    tools = await original(agent, *args, **options)
    functions = [p.Tool(e.name, e.description) for e in tools if isinstance(e, FunctionTool)]
    handoffs = [each if isinstance(each, Handoff) else handoff(each) for each in agent.handoffs]
    invocations.offer(
        _FRAMEWORK, functions + [p.Tool(e.tool_name, "", "internal") for e in handoffs]
    )
    if (inside := scope.current()) and inside in _first_agents:
        first, label = _first_agents[inside]
        inside.agent = label if agent is first else agent.name
    return tools


async def _gate(
    invoke: Method, *, function_tool: Any, context: Any, arguments: str, **options: object
) -> object:
    shown = parsed_args(arguments)
    call = invocations.call_for(scope.current(), context.tool_call_id, function_tool.name, shown)
    call.description, call.schema = function_tool.description, function_tool.params_json_schema
    if refusal := await awaited(call.permission()):
        call.end("error", refusal)
        return tool._FunctionToolInvocationResult(refusal, is_sdk_generated_error=True)
    arguments = arguments if call.args == shown else json.dumps(call.args)
    with invocations.running(call):
        done = await invoke(
            function_tool=function_tool, context=context, arguments=arguments, **options
        )
    output = invocations.with_notes(call, done.output, failed=done.is_sdk_generated_error)
    return dataclasses.replace(done, output=output)
