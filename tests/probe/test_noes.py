"""A person's no never lets the action go ahead, and the record says what then happened."""

import pytest

from mihari.probe.kit.falsy_answer import No

CAREFUL = """
@tool(context=True)
def careful(tool_context: ToolContext):
    "Ask twice, and act on each yes."
    for name in "ab":
        if tool_context.interrupt(name, reason=f"Delete {name}?").strip().lower():
            effect(name)
    return "Deleted 0 files."
agent = Agent(model=Scripted(call("careful"), "Done."), tools=[careful])
"""


@pytest.mark.parametrize("no", ["deny", "No, keep it", "消さないで"])
def test_a_no_to_a_strands_tool_is_false_even_after_a_restart(mihari, strands, no):
    mihari("run", strands(CAREFUL), "Go", "--allow", "*", "--no-wait")
    mihari.answer(no)
    assert mihari.finished().json["status"] == "waiting"
    mihari.answer("allow")
    assert (mihari.finished().json["status"], mihari.effects) == ("done", ["b"])


def test_a_script_gets_a_plain_no_and_its_agent_a_false_one(mihari, strands):
    script = strands(
        CAREFUL
        + """
result = agent("Go")
while result.interrupts:
    [asked] = result.interrupts
    line = input("Delete? [Y/n] ") or "y"
    result = agent([{"interruptResponse": {"interruptId": asked.id, "response": line}}])
"""
    ).removesuffix(":agent")
    running = mihari.start("run", script, "--allow", "*")
    mihari.answer("deny")
    mihari.answer("allow")
    assert (mihari.finish(running).code, mihari.effects) == (0, ["b"])


SENDING = """
from typing import TypedDict

class State(TypedDict):
    question: str
    answer: str

def send(state):
    answer = interrupt("Send it?", response_schema=SCHEMA)
    if answer:
        effect("sent")
    return {"answer": answer}

agent = StateGraph(State).add_node(send).add_edge(START, "send").compile(InMemorySaver())
"""


@pytest.mark.parametrize(("no", "schema"), [("No, don't", None), ("いいえ、送らないで", "str")])
def test_typed_text_that_opens_with_a_no_is_false_in_a_graph(mihari, langgraph, no, schema):
    mihari("run", langgraph(f"SCHEMA = {schema}{SENDING}"), "Go", "--no-wait")
    mihari.answer(no)
    assert (mihari.finished().json["answer"], mihari.effects) == (no, [])


def test_a_script_that_passes_a_no_on_to_its_graph(mihari, langgraph):
    script = langgraph(f"""SCHEMA = None{SENDING}
config = {{"configurable": {{"thread_id": "1"}}}}
agent.invoke({{"question": "Go"}}, config)
agent.invoke(Command(resume=input("Send it? (y/n) ").strip()), config)
""").removesuffix(":agent")
    running = mihari.start("run", script)
    mihari.answer("deny")
    assert (mihari.finish(running).code, mihari.effects) == (0, [])


@pytest.mark.parametrize("event", ["BeforeToolCallEvent", "BeforeToolsEvent"])
def test_a_call_asks_after_a_no_that_its_hook_ignores(mihari, strands, event):
    spec = strands(f"""
        def ask(event: {event}):
            event.interrupt("first", reason="Delete?")
            event.interrupt("second", reason="Log it?")
        agent = make(Scripted(call("delete", path="a"), "Done."), [delete])
        agent.add_hook(ask)
    """)
    running = mihari.start("run", spec, "Go", "--allow", "*", "--json")
    mihari.answer("deny")
    mihari.answer("allow")
    assert mihari.answer("deny").kind == "approval"
    assert (mihari.finish(running).outcomes, mihari.effects) == ([("delete", "denied")], [])


def test_a_call_asks_after_a_no_that_its_middleware_ignores(mihari, langgraph):
    spec = langgraph("""
        @wrap_tool_call
        def ask(request, handler):
            interrupt("Delete?")
            return handler(request)
        agent = make(Scripted(call("delete", path="a"), "Done."), [delete], middleware=[ask])
    """)
    running = mihari.start("run", spec, "Go", "--allow", "*", "--json")
    mihari.answer("Nope")
    mihari.questions()
    mihari("set", mihari.latest.name, "--allow", "delete")
    assert (mihari.answer("allow").kind, mihari.finish(running).code) == ("approval", 0)
    assert (mihari.finished().json["calls"][0]["by"], mihari.effects) == ("you", ["delete a"])


@pytest.mark.parametrize("result", ["Deleted 3 files, 0 left.", "Cancelled."])
def test_a_tool_that_returns_after_a_no_ran_whatever_it_says(mihari, strands, result):
    spec = strands(f"""
        @tool(context=True)
        def purge(tool_context: ToolContext):
            "Delete old files."
            tool_context.interrupt("backup", reason="Make a backup first?")
            return {result!r}
        agent = make(Scripted(call("purge"), "Done."), [purge])
    """)
    running = mihari.start("run", spec, "Go", "--allow", "*", "--json")
    mihari.answer("deny", "--reason", "No time")
    done = mihari.finish(running)
    [call] = done.json["calls"]
    assert (call["outcome"], call["ran_after_no"], call["result"]) == ("ok", True, result)
    assert "ran: purge · asked you and got a no: purge" in done.err and "✓" not in done.err
    told = mihari.last_request_text()
    assert "Make a backup first?" in told and "said no. Their reason: No time" in told
    assert "not carried out" not in told


def test_a_node_gets_its_tools_own_value_after_a_no(mihari, langgraph):
    spec = langgraph("""
        @tool
        def careful():
            "Ask first."
            return bool(interrupt("Sure?"))
        def node(state):
            return {"messages": [("ai", repr(careful.invoke({})))]}
        agent = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    """)
    running = mihari.start("run", spec, "Go", "--allow", "*")
    mihari.answer("deny")
    assert mihari.finish(running).out == "False\n"


def test_a_no_keeps_its_words():
    no = No(" No ")
    assert (no.strip().lower(), bool(str(no)), f"{no}") == ("no", False, " No ")


KEPT_IN_STATE = """
from pydantic import BaseModel

class State(BaseModel):
    question: str
    answer: str = ""

def first(state):
    return {"answer": interrupt("Send it? (y/n)")}

def second(state):
    interrupt("Log it?")
    if state.answer:
        effect("sent")

graph = StateGraph(State).add_sequence([first, second]).add_edge(START, "first")
agent = graph.compile(InMemorySaver())
"""


def test_a_no_stays_false_in_a_pydantic_state_and_after_a_restart(mihari, langgraph):
    mihari("run", langgraph(KEPT_IN_STATE), "Go", "--no-wait")
    mihari.answer("deny")
    assert mihari.finished().json["status"] == "waiting"
    mihari.answer("allow")
    assert (mihari.finished().json["status"], mihari.effects) == ("done", [])


def test_a_no_stays_false_in_a_scripts_own_checkpointer(mihari, langgraph):
    script = langgraph(f"""{KEPT_IN_STATE}
config = {{"configurable": {{"thread_id": "1"}}}}
agent.invoke({{"question": "Go"}}, config)
for _ in range(2):
    agent.invoke(Command(resume=input("Well? (y/n) ")), config)
""").removesuffix(":agent")
    running = mihari.start("run", script)
    mihari.answer("deny")
    mihari.answer("allow")
    assert (mihari.finish(running).code, mihari.effects) == (0, [])


REVIEW_BY_HAND = """
from langchain_core.messages import ToolMessage

@wrap_tool_call
def review(request, handler):
    if interrupt("Delete?") is True:
        return handler(request)
    return ToolMessage("Not this time.", tool_call_id=request.tool_call["id"])

agent = make(Scripted(call("delete", path="a"), "Done."), [delete], middleware=[review])
"""


@pytest.mark.parametrize("rules", [(), ("--allow", "*")])
def test_a_call_that_code_turns_down_after_a_no_is_denied(mihari, langgraph, rules):
    running = mihari.start("run", langgraph(REVIEW_BY_HAND), "Go", "--json", *rules)
    mihari.answer("deny")
    done = mihari.finish(running)
    assert (done.code, done.outcomes, mihari.effects) == (0, [("delete", "denied")], [])


def test_code_may_answer_a_call_with_a_persons_words(mihari, langgraph):
    running = mihari.start("run", langgraph(REVIEW_BY_HAND), "Go")
    mihari.answer("Try the other file")
    done = mihari.finish(running)
    assert (done.code, "answered by the agent's code" in done.err) == (0, True)


def test_the_words_of_a_no_reach_the_model(mihari, langgraph, mock):
    mock.play(["Paris it is."])
    spec = langgraph("""
        def human(state):
            return {"messages": [{"role": "human", "content": interrupt("Lyon?")}]}
        def model(state):
            return {"messages": [openai().invoke(state["messages"])]}
        graph = StateGraph(MessagesState).add_sequence([human, model])
        agent = graph.add_edge(START, "human").compile()
    """)
    running = mihari.start("run", spec, "Go")
    mihari.answer("No, I meant Paris")
    assert mihari.finish(running).out == "Paris it is.\n"
    assert mock.requests[0].turns[-1].texts == ["No, I meant Paris"]


def test_a_call_that_code_makes_asks_after_a_no_that_named_its_tool(mihari, langgraph):
    spec = langgraph("""
        def sloppy(state):
            interrupt({"question": "Run it?", "tool": "delete"})
            return {"messages": [("ai", delete.invoke({"path": "a"}))]}
        agent = StateGraph(MessagesState).add_node(sloppy).add_edge(START, "sloppy").compile()
    """)
    running = mihari.start("run", spec, "Go", "--allow", "*", "--json")
    mihari.answer("deny")
    assert mihari.answer("deny").kind == "approval"
    assert (mihari.finish(running).outcomes, mihari.effects) == ([("delete", "denied")], [])
