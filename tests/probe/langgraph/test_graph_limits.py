"""Loops, `recursion_limit`, and versions that can't be guarded."""

import itertools
import json
import os

import pytest

from tests.support.agent_path.traces import LAST_WORDS
from tests.support.mock_providers import MockProviders, call

WEATHER = '''
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return "ERROR: city not found"

agent = create_agent(ChatOpenAI(model="gpt-4o"), [get_weather])
print(agent.invoke({"messages": [("user", "Weather in Springfield?")]})["messages"][-1].content)
'''

ENDLESS = 'model = Scripted(lambda messages: call("delete", path=str(steps_taken(messages))))\n'


def test_an_unchanged_script_that_keeps_respelling_a_city_ends_with_an_answer(mihari):
    spellings = itertools.cycle(
        [
            "Springfield",
            "springfield",
            "Springfield, US",
            "Spring field",
            "SPRINGFIELD",
            "Springfeld",
        ]
    )

    def reply(request):
        return call("get_weather", city=next(spellings)) if request.tools else "I can't find it."

    file = mihari.agent(WEATHER, prelude="").removesuffix(":agent")
    with MockProviders(itertools.repeat(reply)) as mock:
        done = mihari("run", file, "--allow", "*", "--json", env=os.environ | mock.environment())
    assert (done.json["reason"], done.json["answer"]) == ("loop", "I can't find it.")
    assert not mock.refusals
    assert len(mock.requests) <= 8
    assert done.json["tokens"] == 1100 * len(mock.requests)
    assert done.json["cost"] > 0


@pytest.mark.parametrize("make", ["create_agent", "create_react_agent"])
def test_the_graphs_own_limit_halts_a_run_whose_code_hides_it(mihari, graph, make):
    spec = graph(f"""{ENDLESS}
def agent(question):
    try:
        {make}(model, [delete]).invoke({{"messages": [question]}}, {{"recursion_limit": 6}})
    except RecursionError:
        pass
    return "A fallback."
""")
    done = mihari("run", spec, "Go", "--allow", "*", "--json")
    assert (done.code, done.json["reason"], done.json["answer"]) == (3, "iterations", "A fallback.")
    assert done.json["iterations"] == mihari.session().limit == 3


def test_a_named_graph_has_a_last_call_at_its_own_limit(mihari, graph):
    spec = graph(ENDLESS + "agent = hand_built(model, [delete]).with_config(recursion_limit=5)")
    done = mihari("run", spec, "Go", "--allow", "*", "--json")
    assert (done.code, done.json["reason"], done.json["answer"]) == (3, "iterations", LAST_WORDS)
    assert mihari.effects == ["delete 0", "delete 1"]


def test_an_old_version_is_refused(mihari, script):
    file = script("delete.invoke({'path': 'a'})")
    metadata = mihari.folder / "langgraph-0.2.0.dist-info" / "METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: langgraph\nVersion: 0.2.0\n")
    done = mihari("run", file, "--allow", "*")
    assert (done.code, mihari.effects) == (1, [])
    assert "can't fully guard langgraph 0.2.0" in done.err


def test_a_last_call_can_still_give_a_structured_answer(mihari, graph):
    spec = graph('''
        from langchain.agents.structured_output import ToolStrategy
        from pydantic import BaseModel

        class Count(BaseModel):
            """The answer."""
            files: int

        model = Scripted(call("delete", path="a"), call("Count", files=1))
        agent = create_agent(model, [delete], response_format=ToolStrategy(Count))
    ''')
    done = mihari("run", spec, "Go", "--allow", "*", "--max-iterations", 1, "--json")
    assert (done.code, done.json["answer"]) == (3, '{"files": 1}')
    assert mihari.requests[-1]["tools"] == ["Count"]


def test_a_models_event_stream_is_counted_with_its_cached_tokens_and_limited(mihari, graph):
    spec = graph("""
        class Caching(Scripted):
            def _stream(self, *args, **options):
                for chunk in super()._stream(*args, **options):
                    if usage := chunk.message.usage_metadata:
                        usage["input_token_details"] = dict(
                            flex_cache_read=20, cache_creation=0, ephemeral_5m_input_tokens=30
                        )
                    yield chunk

        bound = Caching(call("delete", path="a"), call("delete", path="b")).bind_tools([delete])

        async def think(state):
            if len(seen := state["messages"]) == 1:
                return {"messages": [bound.stream_events(seen, version="v3").output]}
            return {"messages": [await (await bound.astream_events(seen, version="v3"))]}

        graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([delete]))
        graph.add_edge(START, "think").add_edge("tools", "think")
        agent = graph.add_conditional_edges("think", tools_condition)
    """)
    done = mihari("run", spec, "Go", "--allow", "*", "--max-iterations", 1, "--json")
    assert (done.code, done.json["answer"], mihari.effects) == (3, LAST_WORDS, ["delete a"])
    records = map(json.loads, (mihari.latest / "journal.jsonl").read_bytes().splitlines())
    usage = {"input": 100, "output": 10, "cache_read": 20, "cache_write": 30}
    assert [each["usage"] for each in records if "usage" in each] == [usage, usage]


def test_model_calls_outside_any_graph_are_held_to_the_budget(mihari, script):
    file = script("""
        from langchain_core.caches import InMemoryCache

        model, caching = Scripted("Hm."), Scripted("Hm.", cache=InMemoryCache())
        for _ in range(9):
            caching.invoke("Go")

        async def streamed():
            return "".join([chunk.text async for chunk in model.astream("Go")])

        ways = [
            lambda: model.invoke("Go").text,
            lambda: asyncio.run(model.ainvoke("Go")).text,
            lambda: "".join(chunk.text for chunk in model.stream("Go")),
            lambda: asyncio.run(streamed()),
            lambda: model.stream_events("Go", version="v3").output.text,
        ]
        for way in itertools.cycle(ways):
            effect(way())
    """)
    done = mihari("run", file, "--max-tokens", 700, "--json").json
    assert (done["reason"], done["tokens"], done["iterations"]) == ("tokens", 770, 0)
    assert (len(mihari.requests), mihari.effects[:5]) == (7, ["Hm."] * 5)
