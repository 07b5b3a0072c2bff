import pytest

from tests.probe.langgraph import graphs
from tests.support import bench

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
PRELUDES = {"strands": STRANDS, "langgraph": LANGGRAPH}

SLOW = '''
@tool
def slow():
    """Take a while."""
    effect("slow")
    wait_for("slow")
    return "slow is done"
'''


@pytest.fixture(params=PRELUDES)
def agent(request, mihari):
    """Write an agent's file for each framework in turn, and return its `file.py:agent`."""
    return lambda code: mihari.agent(code, prelude=PRELUDES[request.param] + SLOW)


@pytest.fixture
def strands(mihari):
    return lambda code: mihari.agent(code, prelude=STRANDS)


@pytest.fixture
def langgraph(mihari):
    return lambda code: mihari.agent(code, prelude=LANGGRAPH)
