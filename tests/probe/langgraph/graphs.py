"""What every LangGraph test agent starts with."""

PRELUDE = '''\
import asyncio, itertools, os, sys, time
from typing import Annotated
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain_core.tools import BaseTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, create_react_agent, tools_condition
from langgraph.types import Command, interrupt
from scripted_chat import Scripted
from traces import call, effect, steps_taken, wait_for

def hand_built(model, tools, **options):
    bound = model.bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile(**options)

@tool
def delete(path: str):
    """Delete a file."""
    effect(f"delete {path}")
    return f"deleted {path}"
'''
