"""`interrupt()`, breakpoints and the human-in-the-loop middleware."""

import pytest

from mihari.session.question import Reply
from mihari.supervisor import control, to_model
from mihari.words import MihariError

REVIEWED = """
    calls = [call("delete", path="a"), call("delete", path="b")]
    review = HumanInTheLoopMiddleware({"delete": True}%s)
    agent = create_agent(Scripted(calls, "Done."), [delete], middleware=[review],
                         checkpointer=InMemorySaver())
"""


def answer_each(mihari, replies):
    for question in mihari.questions(len(replies)):
        control.answer(mihari.latest, question.id, replies[question.args["path"]])


@pytest.mark.parametrize("mode", ["", ", interrupt_mode='per_call'"], ids=["batched", "per_call"])
def test_a_parked_review_is_not_asked_twice(mihari, graph, mode):
    questions = mihari.parked_at(2, "run", graph(REVIEWED % mode), "Go")
    first, second = sorted(questions, key=lambda question: question.args["path"])
    control.answer(mihari.latest, second.id, Reply("deny", "Keep b"), attended=True)
    control.answer(mihari.latest, first.id, Reply("allow"))
    done = mihari.finished()
    assert (done.json["status"], mihari.session().asked) == ("done", 2)
    assert sorted(done.outcomes) == [("delete", "denied"), ("delete", "ok")]
    assert mihari.effects == ["delete a"]
    assert mihari.last_request_text().count(to_model.refusal("Keep b")) == 1


def test_a_script_that_puts_the_review_itself_is_not_asked_twice(mihari, script):
    file = script(
        REVIEWED % ""
        + """
    config = {"configurable": {"thread_id": "1"}}
    for update in agent.stream({"messages": [("user", "Go")]}, config):
        if "__interrupt__" in update:
            decisions = []
            for action in update["__interrupt__"][0].value["action_requests"]:
                decisions.append({"type": "approve" if input("OK? (y/n)") == "y" else "reject"})
    asyncio.run(agent.ainvoke(Command(resume={"decisions": decisions}), config))
    """
    )
    run = mihari.start("run", file, "--json")
    answer_each(mihari, {"a": Reply("deny")})
    answer_each(mihari, {"b": Reply("allow")})
    done = mihari.finish(run)
    assert done.outcomes == [("delete", "denied"), ("delete", "ok")]
    assert (done.json["iterations"], mihari.effects) == (2, ["delete b"])


def test_tools_of_one_node_get_their_own_answers_and_finished_ones_do_not_run_again(mihari, graph):
    spec = graph('''
        @tool
        def careful(path: str):
            """Ask first."""
            if not interrupt(f"Really {path}?"):
                return False
            effect(f"{path} {interrupt('Why?')}")
            return "gone"

        calls = [call("careful", path="a"), call("careful", path="b"), call("delete", path="x")]
        agent = hand_built(Scripted(calls, "Done."), [delete, careful])
    ''')
    run = mihari.start("run", spec, "Go", "--allow", "careful", "--json")
    [approval] = mihari.questions()
    assert approval.tool == "delete"  # The node doesn't end, and leave this call behind.
    control.answer(mihari.latest, approval.id, Reply("allow"))
    asked = []
    replies = {"Really a?": Reply("deny"), "Really b?": Reply("allow")}
    while len(asked) < 3:
        [question] = mihari.questions()
        asked.append(text := str(question.text))
        if text == "Why?":
            control.park(mihari.latest)
            mihari.finish(run)
        control.answer(mihari.latest, question.id, replies.get(text, Reply("text", "old")))
    done = mihari.finished()
    assert sorted(asked) == ["Really a?", "Really b?", "Why?"]
    assert mihari.effects == ["delete x", "b old"]
    assert sorted(done.outcomes) == [("careful", "ok"), ("careful", "ok"), ("delete", "ok")]
    assert "by this tool, and said no" in mihari.last_request_text()


def test_a_no_to_a_hinted_interrupt_is_the_word_and_stays_false(mihari, graph):
    spec = graph('''
        class State(MessagesState):
            answers: dict

        @tool
        def pay():
            """Pay."""
            answer = interrupt("Pay? (y/n)")
            effect([answer.lower(), bool(answer)])

        def confirm(state):
            return {"answers": {"start": [interrupt("Start? (yes/no)"), interrupt("Sure? [y/N]")]}}

        def report(state):
            effect([[answer.lower(), bool(answer)] for answer in state["answers"]["start"]])

        work = hand_built(Scripted(call("pay"), "Done."), [pay])
        builder = StateGraph(State).add_sequence([confirm, ("work", work), report])
        agent = builder.add_edge(START, "confirm").compile()
    ''')
    run = mihari.start("run", spec, "Go", "--allow", "pay")
    for _ in range(2):
        control.answer(mihari.latest, mihari.questions()[0].id, Reply("deny"))
    [last] = mihari.questions()
    control.park(mihari.latest)
    mihari.finish(run)
    control.answer(mihari.latest, last.id, Reply("deny"))
    assert mihari.finished().json["status"] == "done"
    assert mihari.effects == [["n", False], [["no", False], ["n", False]]]


def test_an_answer_that_does_not_fit_the_schema_is_asked_for_again(mihari, graph):
    spec = graph('''
        @tool
        def order():
            """Order."""
            effect([interrupt("What?"), interrupt("How many?", response_schema=int)])
            return "ordered"

        def plan(state):
            effect(interrupt("How long?", response_schema=int))

        work = hand_built(Scripted(call("order"), "Done."), [order])
        builder = StateGraph(MessagesState).add_sequence([plan, ("work", work)])
        agent = builder.add_edge(START, "plan").compile()
    ''')
    run = mihari.start("run", spec, "Go", "--allow", "order", "--json")
    for text in ("a while", "3", "tea", "a few", "2"):
        control.answer(mihari.latest, mihari.questions()[0].id, Reply("text", text))
    done = mihari.finish(run)
    assert (done.outcomes, mihari.effects) == ([("order", "ok")], [3, ["tea", 2]])
    assert done.err.count("can't use that answer: Input should be a valid integer") == 2


def test_a_node_and_a_breakpoint_ask_in_a_graph_without_messages(mihari, graph):
    spec = graph("""
        import threading
        from typing import Any, TypedDict

        class State(TypedDict):
            question: str
            lock: Any
            answer: str

        def ask(state):
            return {"answer": f"{state['question']} {interrupt('Name?')}", "lock": threading.Lock()}

        def publish(state):
            effect([state["answer"], interrupt("Publish? (yes/no)")])

        graph = StateGraph(State).add_sequence([ask, publish]).add_edge(START, "ask")
        agent = graph.compile(interrupt_before=["publish"])
    """)
    run = mihari.start("run", spec, "Hello", "--json")
    for name, reply in [("ask", Reply("text", "Ann")), ("breakpoint", Reply("allow"))]:
        [question] = mihari.questions()
        assert question.name == name
        control.answer(mihari.latest, question.id, reply)
    control.answer(mihari.latest, mihari.questions()[0].id, Reply("deny"))
    assert mihari.finish(run).json["answer"] == "Hello Ann"
    assert mihari.effects == [["Hello Ann", "no"]]


def test_parallel_sub_agents_get_their_own_reviews(mihari, graph):
    spec = graph('''
        def own_call(messages):
            return call("delete", path=messages[0]["content"][0]["text"])

        review = HumanInTheLoopMiddleware({"delete": True})
        inner = create_agent(Scripted(own_call, "Over."), [delete], middleware=[review])

        @tool
        def helper(path: str):
            """Delegate."""
            return inner.invoke({"messages": [path]})["messages"][-2].content

        calls = [call("helper", path="a"), call("helper", path="b")]
        agent = hand_built(Scripted(calls, "Done."), [helper])
    ''')
    run = mihari.start("run", spec, "Go", "--allow", "helper", "--json")
    for _ in range(2):
        [question] = mihari.questions()
        verdict = "allow" if question.args == {"path": "b"} else "deny"
        control.answer(mihari.latest, question.id, Reply(verdict))
    calls = mihari.finish(run).json["calls"]
    results = {call["args"]["path"]: call["result"] for call in calls if call["tool"] == "helper"}
    assert results["a"].endswith(to_model.refusal(""))
    assert results["b"] == "deleted b"
    assert (len(calls), mihari.effects) == (4, ["delete b"])


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_a_review_takes_edits_and_keeps_its_question_after_a_bad_decision(mihari, graph, mode):
    spec = graph(f"""
        allowed = dict(delete=dict(allowed_decisions=["approve", "edit", "reject"]))
        review = HumanInTheLoopMiddleware(allowed, interrupt_mode={mode!r})
        calls = [call("delete", path=path) for path in "abcde"]
        agent = create_agent(Scripted(calls, "Done."), [delete], middleware=[review])
    """)
    edit = '{"type": "edit", "edited_action": {"name": "delete", "args": {"%s": "A"}}}'
    run = mihari.start("run", spec, "Go", "--json")
    question = mihari.questions(5)[0]
    for bad, why in [
        ('{"type": "aprove"}', "It takes"),
        ('{"type": "approve"', "It takes"),
        ('{"type": "edit"}', "It takes"),
        ('{"type": "respond", "message": "Hi"}', "It takes"),
        (edit % "pth", "don't fit the tool"),
    ]:
        with pytest.raises(MihariError, match=why):
            control.answer(mihari.latest, question.id, Reply("text", bad))
    typed = {"a": edit % "path", "c": '{"type": "approve"}', "d": "ＹＥＳ", "e": "No"}
    replies = {path: Reply("text", text) for path, text in typed.items()}
    answer_each(mihari, replies | {"b": Reply("allow", args={"path": "B"})})
    assert mihari.finish(run).json["status"] == "done"
    assert sorted(mihari.effects) == [f"delete {path}" for path in "ABcd"]
    assert mihari.session().asked == 5
