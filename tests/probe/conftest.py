import pytest

from tests.probe.langgraph import graphs
from tests.support import bench
from tests.support.agent_path.plain_loops import LOOPS

STRANDS = f'''{bench.PRELUDE}import itertools

def make(model, tools):
    return Agent(model=model, tools=tools)

def openai():
    from strands.models.openai import OpenAIModel
    return OpenAIModel(model_id="gpt-4o")

@tool
def delete(path: str):
    """Delete a file."""
    effect(f"delete {{path}}")
    return f"deleted {{path}}"
'''
LANGGRAPH = f"""{graphs.PRELUDE}
make = create_agent

def openai():
    from langchain_openai import ChatOpenAI
    return ChatOpenAI(model="gpt-4o")
"""
PLAIN_TOOLS = '''
from traces import call, effect, steps_taken, wait_for

def delete(path: str):
    """Delete a file."""
    effect(f"delete {path}")
    return f"deleted {path}"
'''
TINY = f"""\
import tiny_adapter
tiny_adapter.watch()
from tiny_agents import Agent as make, Scripted, tool
{PLAIN_TOOLS}"""
SERVED = f"from served_model import Scripted\nfrom plain_loops import tool\n{PLAIN_TOOLS}"
PYDANTIC_AI = f"""{SERVED}
from pydantic_ai import Agent

def make(model, tools):
    return lambda prompt: Agent("openai-chat:gpt-4o", tools=tools).run_sync(prompt).output
"""
OPENAI_AGENTS = f"""{SERVED}
from agents import Agent, Runner, function_tool

def make(model, tools):
    agent = Agent("Helper", model="gpt-4o", tools=list(map(function_tool, tools)))
    return lambda prompt: Runner.run_sync(agent, prompt, max_turns=99).final_output
"""

# Each prelude defines `make(model, tools)`, `Scripted`, `tool` and the tool `delete`.
ADAPTERS = {
    "strands": (STRANDS, {"tool starts", "models", "restoring"}),
    "langgraph": (LANGGRAPH, {"tool starts", "models", "restoring"}),
    "pydantic-ai": (PYDANTIC_AI, {"tool starts", "models"}),
    "openai-agents": (OPENAI_AGENTS, {"tool starts", "models"}),
    "tiny": (TINY, {"tool starts"}),
    **{
        f"loop-{name}": (f"{SERVED}\nfrom plain_loops import {name} as make\n", {"models"})
        for name in LOOPS
    },
}

SLOW = '''
@tool
def slow():
    """Take a while."""
    effect("slow")
    wait_for("slow")
    return "slow is done"
'''


def pytest_generate_tests(metafunc):
    """A test runs on each adapter that covers all that its `needs` mark names."""
    if "adapter" in metafunc.fixturenames:
        needs = {each for mark in metafunc.definition.iter_markers("needs") for each in mark.args}
        metafunc.parametrize(
            "adapter", [k for k, (_, covers) in ADAPTERS.items() if needs <= covers]
        )


@pytest.fixture(autouse=True)
def agents_python(request, mihari):
    if venv := request.config.getoption("--agent-venv"):
        (mihari.folder / ".venv").symlink_to(request.config.invocation_params.dir / venv)


@pytest.fixture
def agent(adapter, mihari):
    """Write an agent's file for each adapter in turn, and return its `file.py:agent`."""
    return lambda code: mihari.agent(code, prelude=ADAPTERS[adapter][0] + SLOW)


@pytest.fixture
def strands(mihari):
    return lambda code: mihari.agent(code, prelude=STRANDS)


@pytest.fixture
def langgraph(mihari):
    return lambda code: mihari.agent(code, prelude=LANGGRAPH)
