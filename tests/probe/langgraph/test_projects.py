"""A graph that was written for `langgraph dev` gets what that would supply."""

import json

import pytest

from tests.probe.langgraph.graphs import PRELUDE

ONE_NODE = (
    "\ngraph = StateGraph(State, **OPTIONS).add_node(node).add_edge(START, 'node').compile()\n"
)
PLAIN = "State, OPTIONS = MessagesState, {}\n"


def project(mihari, code, **settings):
    (mihari.folder / "app/src/desk").mkdir(parents=True)
    mihari.agent(code, "app/src/desk/graph.py", PRELUDE + PLAIN)
    settings = {"graphs": {"desk": "./src/desk/graph.py:graph"}, "dependencies": ["."]} | settings
    (mihari.folder / "app/langgraph.json").write_text(json.dumps(settings))
    return "app/langgraph.json"


def one_node(mihari, code):
    return mihari.agent(code + ONE_NODE, prelude=PRELUDE + PLAIN).replace(":agent", ":graph")


def test_a_project_gives_its_variables_context_folder_and_a_lasting_store(mihari, monkeypatch):
    code = """
import dataclasses
from langgraph.runtime import Runtime

@dataclasses.dataclass
class Context:
    user: str = "ann"

OPTIONS = {"context_schema": Context}

async def node(state, config, runtime: Runtime[Context]):
    place, store = ("notes", runtime.context.user), runtime.store
    effect([each.value["text"] for each in await store.asearch(place)])
    await store.adelete(place, "One.")
    await store.aput(place, state["messages"][-1].text, {"text": state["messages"][-1].text})
    effect([os.environ["SHOP"], os.path.basename(os.getcwd()), config["configurable"]["graph_id"]])
"""
    spec = project(mihari, code + ONE_NODE, env="settings/dev.env")
    (mihari.folder / "app/settings").mkdir()
    (mihari.folder / "app/settings/dev.env").write_text("SHOP=from the file")
    monkeypatch.setenv("SHOP", "from the shell")
    for prompt in ("One.", "二。", "Three."):
        assert mihari("run", spec, prompt).code == 0
    assert mihari.effects[::2] == [[], ["One."], ["二。"]]
    assert mihari.effects[1] == ["from the file", "app", "desk"]


def test_a_stores_index_lasts_too(mihari):
    code = """
def embed(texts):
    return [[float("cat" in text), float("dog" in text)] for text in texts]

def node(state, store):
    text = state["messages"][-1].text
    effect([each.key for each in store.search(("pets",), query=text, limit=1)])
    store.put(("pets",), text, {"text": text})
"""
    index = {"embed": "./src/desk/graph.py:embed", "dims": 2}
    spec = project(mihari, code + ONE_NODE, store={"index": index})
    for prompt in ("a cat", "a dog", "which dog?"):
        mihari("run", spec, prompt)
    assert mihari.effects == [[], ["a cat"], ["a dog"]]


@pytest.mark.parametrize(
    "factory",
    [
        "def graph(config):\n    assert config['configurable']['thread_id']\n    return made",
        "async def graph():\n    return made",
        "def graph(runtime: 'ServerRuntime', config):\n    assert runtime.store\n    return made",
        "from contextlib import *\n@asynccontextmanager\nasync def graph(config):\n    yield made",
    ],
)
def test_a_function_may_make_the_graph(mihari, factory):
    code = f"made = create_agent(Scripted(call('delete', path='a'), 'Gone.'), [delete])\n{factory}"
    spec = project(mihari, code, graphs={"a": {"path": "desk.graph:graph"}, "b": "b.py:graph"})
    assert mihari("run", f"{spec}:a", "Go.", "--no-wait").code == 5
    mihari.answer("allow")
    assert (mihari.finished().json["answer"], mihari.effects) == ("Gone.", ["delete a"])


@pytest.mark.parametrize(
    ("graphs", "name", "message"),
    [
        ({"a": "a.py:g", "b": "b.py:g"}, "", "They are: a, b"),
        ({"agent": "a.py:g"}, ":agnet", "Did you mean agent?"),
        ({"a": "./a.ts:g"}, "", "not written in Python"),
        ({"a": "./gone.py:g"}, "", "There is no file"),
        ({"a": 1}, "", "graphs.a should be text"),
    ],
)
def test_a_mistake_in_the_file_is_named(mihari, graphs, name, message):
    finished = mihari("run", project(mihari, "", graphs=graphs) + name, "Go.")
    assert (finished.code, message in finished.err) == (2, True), finished.err


@pytest.mark.parametrize(
    ("prompt", "seen"),
    [
        ('{"letter": "Hi"}', ["Hi", []]),
        ('{"letter": "Hi", "messages": [{"role": "user", "content": "Read."}]}', ["Hi", ["Read."]]),
        ('{"name": "not a field"}', [None, ['{"name": "not a field"}']]),
    ],
)
def test_a_json_object_of_fields_is_the_input(mihari, prompt, seen):
    code = """
class State(MessagesState):
    letter: str

def node(state):
    effect([state.get("letter"), [each.text for each in state["messages"]]])
"""
    mihari("run", one_node(mihari, code), prompt)
    assert mihari.effects == [seen]


def test_an_entrypoint_takes_a_json_list(mihari):
    code = "from langgraph.func import entrypoint\n@entrypoint()\ndef agent(n): return sum(n)"
    assert mihari("run", mihari.agent(code, prelude=""), "[1, 2]", "--json").json["answer"] == "3"


REQUEST = {"action": "pay", "args": {"to": "ann"}}
EVERY = "accept ignore edit respond"


def inbox(mihari, allowed):
    config = {f"allow_{each}": each in allowed for each in EVERY.split()}
    request = {"action_request": REQUEST, "config": config, "description": "\nPay\nAnn?"}
    code = f"def node(state):\n    effect(interrupt([{request}]))"
    spec = one_node(mihari, code)
    assert mihari("run", spec, "Go.", "--no-wait").code == 5
    [asked] = mihari.session().questions
    assert (str(asked.text), asked.name, asked.args) == ("Pay\nAnn?", "pay", {"to": "ann"})


@pytest.mark.parametrize(
    ("allowed", "words", "response"),
    [
        (EVERY, ["allow"], {"type": "accept", "args": REQUEST}),
        (EVERY, ["deny"], {"type": "ignore", "args": None}),
        (EVERY, ["Ask Bob first."], {"type": "response", "args": "Ask Bob first."}),
        (
            EVERY,
            ["allow", "--args", '{"to": "bob"}'],
            {"type": "edit", "args": REQUEST | {"args": {"to": "bob"}}},
        ),
        ("respond", ["yes"], {"type": "response", "args": "yes"}),
    ],
)
def test_the_inbox_is_answered_in_its_own_form(mihari, allowed, words, response):
    inbox(mihari, allowed)
    mihari.answer(*words)
    mihari.finished()
    assert mihari.effects == [[response]]


def test_the_inbox_refuses_what_it_does_not_allow(mihari):
    inbox(mihari, "accept ignore")
    refused = mihari("answer", mihari.latest.name, "Ask Bob.")
    assert (refused.code, "accept, ignore" in refused.err) == (2, True)


@pytest.mark.parametrize("read", ["input('You: ')", "interrupt('You: ')"])
def test_each_line_of_a_chat_in_one_graph_is_a_new_prompt(mihari, read):
    code = f"""
def talk(state):
    line = {read}
    if line != "bye":
        effect(Scripted("Hello.").invoke(line).text)
        return Command(goto="talk")

agent = StateGraph(MessagesState).add_node(talk).add_edge(START, "talk").compile()
"""
    spec = mihari.agent(code, prelude=PRELUDE)
    running = mihari.start("run", spec, "Go.", "--max-iterations", 1)
    for line in ("One.", "No, two.", "Three.", "bye"):
        mihari.answer(line)
    assert (mihari.finish(running).code, mihari.effects) == (0, ["Hello."] * 3)
