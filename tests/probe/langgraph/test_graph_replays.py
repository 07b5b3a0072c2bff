"""A node that runs again doesn't make its calls again, and the model hears what was done."""

from mihari.supervisor import control, to_model
from tests.support.bench import eventually

TOOLS = '''
    import uuid
    from typing import TypedDict
    from langchain_core.messages import ToolMessage

    @tool
    def pay(order: str, token: str = ""):
        """Pay."""
        effect(f"pay {order}")
        if order == "bad":
            raise KeyError(order)
        return {"paid": order}

    @tool
    def hang():
        """Never return."""
        effect("hang")
        time.sleep(600)

    tools = {each.name: each for each in (pay, hang, delete)}

    def chain(state, *nodes):
        return StateGraph(state).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile()
'''


def stop_in_hang(mihari):
    eventually(lambda: "hang" in mihari.effects)
    control.stop(mihari.latest, now=True)
    mihari.finished()


def test_a_tool_node_that_changes_the_arguments_is_parked_and_stopped(mihari, graph):
    spec = graph(
        TOOLS
        + """
    calls = [call("pay", order="1"), call("pay", order="2"), call("delete", path="a"), call("hang")]
    model = Scripted(lambda seen: calls if len(seen) == 1 else "Fine.").bind_tools([pay])

    def think(state):
        return {"messages": [model.invoke(state["messages"])]}

    def act(state):
        done = []
        for each in state["messages"][-1].tool_calls:
            args = each["args"]
            if each["name"] == "pay":
                args = {"order": "#" + args["order"], "token": "t"}
            done.append(ToolMessage(str(tools[each["name"]].invoke(args)), tool_call_id=each["id"]))
        return {"messages": done}

    agent = chain(MessagesState, think, act)
    """
    )
    assert mihari("run", spec, "Go", "--allow", "pay", "--allow", "hang", "--no-wait").code == 5
    mihari("answer", mihari.latest.name, "allow")
    stop_in_hang(mihari)
    done = mihari("resume", mihari.latest.name, "And?", "--json")
    assert mihari.effects == ["pay #1", "pay #2", "delete a", "hang"]
    assert done.outcomes == [("pay", "ok"), ("pay", "ok"), ("delete", "ok"), ("hang", "unknown")]
    told = [each["toolResult"]["content"] for each in mihari.requests[-1]["messages"][2]["content"]]
    ends = ['{"paid": "#1"}', '{"paid": "#2"}', "deleted a", to_model.UNKNOWN]
    assert all(got["text"].endswith(end) for [got], end in zip(told, ends, strict=True))
    assert '"order": "#1"' in told[0][0]["text"]


def test_a_nodes_own_calls_outlast_parking_and_stop_and_a_typed_no_is_false(mihari, graph):
    spec = graph(
        TOOLS
        + """
    class State(TypedDict):
        question: str
        answer: str

    def first(state):
        pay.invoke({"order": state["question"]})

    def second(state):
        paid = [pay.invoke({"order": "2"})["paid"] for _ in range(2)]
        try:
            pay.invoke({"order": "bad"})
        except KeyError:
            paid.append("caught")
        return {"answer": f"{paid} {interrupt('Mail?')} {hang.invoke({})}"}

    agent = chain(State, first, second)
    """
    )
    assert mihari("run", spec, "1", "--allow", "*", "--no-wait").code == 5
    mihari("answer", mihari.latest.name, "いいえ")
    stop_in_hang(mihari)
    assert mihari("resume", mihari.latest.name, "--no-wait").code == 5  # Stop undid the answer.
    mihari("answer", mihari.latest.name, "No")
    done = mihari.finished()
    assert done.json["answer"] == f"['2', '2', 'caught'] False {to_model.UNKNOWN}"
    assert mihari.effects == ["pay 1", "pay 2", "pay 2", "pay bad", "hang"]
    assert len(done.outcomes) == 5


def test_a_node_that_calls_both_the_model_and_its_tools(mihari, graph):
    spec = graph(
        TOOLS
        + """
    def reply(seen):
        return call("delete", path="a") | {"id": uuid.uuid4().hex} if len(seen) == 1 else "Fine."

    model = Scripted(reply).bind_tools([delete])

    def both(state):
        asked = model.invoke(state["messages"])
        done = [delete.invoke(each) for each in asked.tool_calls]
        if done and done[0].tool_call_id == asked.tool_calls[0]["id"] and interrupt("Go on?"):
            hang.invoke({})
        return {"messages": [asked, *done]}

    agent = chain(MessagesState, both)
    """
    )
    assert mihari("run", spec, "Go", "--allow", "*", "--no-wait").code == 5
    mihari("answer", mihari.latest.name, "yes")
    stop_in_hang(mihari)
    assert mihari("resume", mihari.latest.name, "And?", "--json").json["answer"] == "Fine."
    assert mihari.effects == ["delete a", "hang"]
    assert "deleted a" in mihari.last_request_text()
    assert to_model.UNKNOWN in mihari.last_request_text()


INBOX = """
    class State(TypedDict):
        question: str
        answer: str

    def tidy(state):
        done = [pay.invoke(args) for args in calls()]
        return {"answer": str([each["paid"] if each else "refused" for each in done])}

    agent = chain(State, tidy)
"""


def test_a_replayed_call_gets_only_the_result_of_the_same_call(mihari, graph):
    spec = graph(
        TOOLS
        + """
    def calls():
        if not os.path.exists("resumed"):
            yield from ({"order": "a"}, {"order": "b", "token": "1"})
            hang.invoke({})
        yield from ({"order": "c"}, {"order": "a"}, {"order": "b", "token": "2"})
    """
        + INBOX
    )
    mihari.start("run", spec, "Go", "--allow", "*")
    stop_in_hang(mihari)
    (mihari.folder / "resumed").touch()
    running = mihari.start("resume", mihari.latest.name, "--json")
    new = mihari.answer("allow")
    repeated = mihari.answer("deny")
    assert (new.args["order"], repeated.args["order"]) == ("c", "b")
    assert str(repeated.why).endswith('order="b" token="1"')
    assert mihari.finish(running).json["answer"] == "['c', 'a', 'refused']"
    assert mihari.effects == ["pay a", "pay b", "hang", "pay c"]


def test_a_subgraph_with_no_checkpoints_does_not_call_its_tools_again(mihari, graph):
    spec = graph(
        TOOLS
        + """
    inner = hand_built(Scripted(call("delete", path="a"), "Done."), [delete], checkpointer=False)

    def outer(state):
        said = inner.invoke({"messages": [("user", "Go")]})["messages"]
        return {"messages": [("ai", f"{said[-2].content} {interrupt('Sure?')}")]}

    agent = chain(MessagesState, outer)
    """
    )
    assert mihari("run", spec, "Go", "--allow", "*", "--no-wait").code == 5
    mihari.answer("allow")
    done = mihari.finished()
    assert (done.json["answer"], done.outcomes) == ("deleted a True", [("delete", "ok")])
    assert mihari.effects == ["delete a"]


def test_a_call_for_another_injected_user_is_no_replay(mihari, graph):
    spec = graph(
        TOOLS
        + """
    from langchain_core.tools import InjectedToolArg

    @tool
    def mail(text: str, user: Annotated[str, InjectedToolArg]):
        "Mail the user."
        effect(f"mail {user}")
        return f"mailed {user}"

    def notify(state):
        is_again = os.path.exists("begun")
        open("begun", "w").close()
        sent = mail.invoke({"text": "Hi", "user": "bo" if is_again else "ann"})
        is_again or hang.invoke({})
        return {"messages": [("ai", sent)]}

    agent = chain(MessagesState, notify)
    """
    )
    running = mihari.start("run", spec, "Go", "--allow", "*")
    stop_in_hang(mihari)
    mihari.finish(running)
    running = mihari.start("resume", mihari.latest.name)
    assert "can't tell whether this call is new" in str(mihari.answer("allow").why)
    assert (mihari.finish(running).out, mihari.effects[-1]) == ("mailed bo\n", "mail bo")
