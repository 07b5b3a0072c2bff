"""A yes is for one call. If the graph tries it again, that is a new call and a new question."""

import pytest

from mihari.session import journal
from mihari.session.question import Reply
from mihari.session.records import Asked
from mihari.supervisor import control
from tests.support.bench import eventually

FLAKY = '''
    from langchain.agents.middleware import ToolRetryMiddleware
    from langgraph.types import RetryPolicy

    @tool
    def pay(order: str):
        """Pay."""
        effect(f"pay {order}")
        raise ConnectionError("No reply came.")

    model = Scripted(call("pay", order="1"), "Done.")
    again = RetryPolicy(initial_interval=0, jitter=False)
'''
POLICY = """
    agent = hand_built(model, [pay])
    agent.retry_policy = [again]
"""
REVIEWED = """
    review, retry = HumanInTheLoopMiddleware({"pay": True}), ToolRetryMiddleware(initial_delay=0)
    agent = create_agent(model, [pay], middleware=[review, retry])
"""


@pytest.mark.parametrize(
    ("code", "options"), [(POLICY, []), (REVIEWED, ["--allow", "*"])], ids=["policy", "reviewed"]
)
def test_a_call_that_was_approved_once_is_asked_about_again(mihari, graph, code, options):
    run = mihari.start("run", graph(FLAKY + code), "Go", "--json", *options)
    [first] = mihari.questions()
    control.answer(mihari.latest, first.id, Reply("allow"))
    [second] = mihari.questions()
    assert (second.args, mihari.effects) == ({"order": "1"}, ["pay 1"])
    assert second.call != first.call
    control.park(mihari.latest)
    mihari.finish(run)
    control.answer(mihari.latest, second.id, Reply("deny"))
    done = mihari.finished()
    assert (done.json["answer"], mihari.effects) == ("Done.", ["pay 1"])
    assert done.outcomes == [("pay", "error"), ("pay", "denied")]
    assert "may have taken effect" in (told := mihari.last_request_text())
    assert "ConnectionError: No reply came." in told and "The user denied" in told


def test_the_model_hears_of_the_first_try_when_stop_cancels_the_second(mihari, graph):
    run = mihari.start("run", graph(FLAKY + REVIEWED), "Go", "--allow", "*")
    control.answer(mihari.latest, mihari.questions()[0].id, Reply("allow"))
    mihari.questions()
    control.stop(mihari.latest)
    mihari.finish(run)
    mihari("resume", mihari.latest.name, "Did it work?", "--no-wait")
    assert "It gave: ConnectionError: No reply came." in mihari.last_request_text()


def test_a_graph_halted_for_a_person_before_any_model_call_goes_on(mihari, graph):
    spec = graph('''
        @tool
        def pay(order: str):
            """Pay."""
            effect(order)

        def act(state):
            for order in "ab":
                pay.invoke({"order": order})

        agent = StateGraph(MessagesState).add_sequence([act]).add_edge(START, "act")
    ''')
    halted = mihari("run", spec, "Go", "--allow", "pay(order=a)", "--no-wait", "--json").json
    assert (halted["reason"], mihari.effects) == ("question", ["a"])
    done = mihari("resume", halted["id"], "--allow", "pay", "--json").json
    assert (done["status"], mihari.effects) == ("done", ["a", "b"])


def test_a_call_that_its_node_gave_up_on_is_not_taken_for_a_later_one(mihari, graph):
    spec = graph('''
        @tool
        async def fetch(page: str):
            """Fetch."""
            effect(page)
            if not is_patient:
                began.set()
                await asyncio.sleep(600)

        is_patient, began = False, asyncio.Event()

        async def give_up(state):
            tries = [asyncio.create_task(fetch.ainvoke({"page": page})) for page in "ba"]
            await began.wait()
            for each in tries:
                each.cancel()
            await asyncio.wait(tries)

        async def try_again(state):
            global is_patient
            is_patient = interrupt("Again?")
            for page in "ab":
                await fetch.ainvoke({"page": page})

        agent = StateGraph(MessagesState).add_sequence([give_up, try_again])
        agent.add_edge(START, "give_up")
    ''')
    run = mihari.start("run", spec, "Go", "--allow", "fetch(page=a)", "--json")
    [again] = eventually(lambda: [q for q in mihari.session().questions if q.kind == "interrupt"])
    assert mihari.session().calls == {}  # Neither is shown as running any longer.
    control.answer(mihari.latest, again.id, Reply("allow"))
    control.answer(mihari.latest, mihari.questions()[0].id, Reply("allow"))
    outcomes = [outcome for _, outcome in mihari.finish(run).outcomes]
    assert (outcomes, mihari.effects) == (["cancelled", "unknown", "ok", "ok"], ["a", "a", "b"])


RETRIED = """
    agent = create_agent(model, [pay], middleware=[ToolRetryMiddleware(initial_delay=0)])
"""


@pytest.mark.parametrize("code", [POLICY, RETRIED], ids=["policy", "middleware"])
def test_an_edit_holds_for_the_retries_even_under_a_rule(mihari, graph, code):
    [first] = mihari.parked_at(1, "run", graph(FLAKY + code), "Go")
    control.answer(mihari.latest, first.id, Reply("allow", args={"order": "2"}, trust=True))
    calls = mihari.finished().json["calls"]
    assert mihari.effects == ["pay 2"] * 3
    assert [each["original_args"] for each in calls] == [{"order": "1"}] * 3


def test_the_retry_of_an_edited_call_can_be_parked_and_edited_again(mihari, graph):
    run = mihari.start("run", graph(FLAKY + RETRIED), "Go")
    control.answer(mihari.latest, mihari.questions()[0].id, Reply("allow", args={"order": "2"}))
    [second] = mihari.questions()
    assert second.args == {"order": "2"}
    control.park(mihari.latest)
    mihari.finish(run)
    control.answer(mihari.latest, second.id, Reply("allow", args={"order": "3"}))
    assert (mihari.finished().json["status"], mihari.effects) == ("done", ["pay 2", "pay 3"])


def test_a_node_is_not_retried_while_a_parallel_call_waits_for_its_answer(mihari, graph):
    pair = '    model = Scripted([call("pay", order=order) for order in "ab"], "Done.")'
    run = mihari.start("run", graph(FLAKY + pair + POLICY), "Go")
    a, b = sorted(mihari.questions(2), key=lambda question: question.args["order"])
    control.answer(mihari.latest, a.id, Reply("allow", args={"order": "A"}))
    eventually(lambda: mihari.session().tally.get("error"))
    control.answer(mihari.latest, b.id, Reply("deny"))
    control.change(mihari.latest, {"allow": ["pay"]})
    mihari.finish(run)
    assert mihari.effects == ["pay A"] * 3
    records = journal.Reader(mihari.latest).read()
    assert [each.question.args for each in records if isinstance(each, Asked)].count(b.args) == 1


def test_a_nodes_own_call_asks_again_after_an_edit_whatever_is_allowed(mihari, graph):
    node = """
    def act(state):
        pay.invoke({"order": "1"})

    agent = StateGraph(MessagesState).add_node(act, retry_policy=again).add_edge(START, "act")
    """
    run = mihari.start("run", graph(FLAKY + node), "Go")
    mihari.answer("allow", "--args", '{"order": "2"}', "--trust")
    [again] = mihari.questions()
    assert (mihari.effects, "denied or edited" in str(again.why)) == (["pay 2"], True)
    mihari.answer("allow")
    mihari.finish(run)
    assert mihari.effects == ["pay 2", "pay 1", "pay 1"]
