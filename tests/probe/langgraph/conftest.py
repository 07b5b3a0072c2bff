import pytest

from tests.probe.langgraph.graphs import PRELUDE


@pytest.fixture
def graph(mihari):
    """Write a graph's file, and return its `file.py:agent`."""
    return lambda code: mihari.agent(code, prelude=PRELUDE)


@pytest.fixture
def script(graph):
    return lambda code: graph(code).removesuffix(":agent")
