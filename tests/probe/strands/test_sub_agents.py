import pytest

from mihari.session.state import Call
from tests.support.bench import eventually

DANGER = """
@tool
def safe():
    "Safe."
    effect("safe")
    return "fine"

@tool(context=True)
def danger(tool_context: ToolContext):
    "Dangerous."
    if os.environ.get("ASKS") and tool_context.interrupt("sure") != "y":
        return False
    effect("danger")
    return "boom"

def worker(name="worker"):
    model = Scripted(call("safe"), call("danger"), "Worked.")
    return Agent(name=name, model=model, tools=[safe, danger])
"""

TWO_DOWN = """
middle = Agent(
    name="middle",
    model=Scripted(call("worker", input="x"), "Relayed."),
    tools=[worker().as_tool(preserve_context=bool(os.environ.get("KEEPS")))],
)
agent = Agent(model=Scripted(call("middle", input="x"), "Done."), tools=[middle.as_tool()])
"""
ALLOWED = "--allow", "middle", "--allow", "worker", "--allow", "safe"


@pytest.mark.parametrize("keeps", ["", "1"])
def test_questions_two_levels_down_can_be_parked(mihari, monkeypatch, keeps):
    monkeypatch.setenv("ASKS", "1")
    monkeypatch.setenv("KEEPS", keeps)
    mihari("run", mihari.agent(DANGER + TWO_DOWN), "go", *ALLOWED, "--no-wait")
    for kind in ("approval", "interrupt"):
        [question] = mihari.finished().json["questions"]
        assert (question["kind"], question["agent"], question["tool"]) == (kind, "worker", "danger")
        mihari("answer", mihari.latest.name, "allow")
    shown = mihari.finished()
    assert shown.outcomes == [(tool, "ok") for tool in ("middle", "worker", "safe", "danger")]
    assert (shown.json["iterations"], mihari.effects) == (7, ["safe", "danger"])
    assert [row.depth for row in mihari.session().rows if isinstance(row, Call)] == [0, 1, 2, 2]


def test_a_no_given_while_a_parked_sub_agent_is_being_restored_reaches_it(mihari, monkeypatch):
    monkeypatch.setenv("ASKS", "1")
    mihari("run", mihari.agent(DANGER + TWO_DOWN), "go", "--allow", "*", "--no-wait")
    running = mihari.start("resume", mihari.latest.name, "--json")
    eventually(lambda: mihari.session().live and mihari.session().coverage.sees_agent)
    mihari("answer", mihari.latest.name, "deny")
    calls = mihari.finish(running).json["calls"]
    assert [call["ran_after_no"] for call in calls] == [False, False, False, True]
    assert "danger" not in mihari.effects


BY_HAND = """
import threading
@tool
def delegate():
    "Delegate, on a bare thread."
    thread = threading.Thread(target=lambda: worker()("x"))
    thread.start()
    thread.join()
    return "delegated"

agent = Agent(model=Scripted(call("delegate"), "Done."), tools=[delegate])
if __name__ == "__main__":
    agent("go")
"""


def test_a_sub_agent_on_a_bare_thread_shares_the_gate_and_the_count(mihari):
    mihari.agent(DANGER + BY_HAND)
    running = mihari.start("run", "agent.py", "--allow", "delegate", "--allow", "safe", "--json")
    [question] = mihari.questions()
    assert (question.agent, question.parkable) == ("worker", False)
    mihari("answer", mihari.latest.name, "deny")
    finished = mihari.finish(running)
    assert finished.outcomes == [("delegate", "ok"), ("safe", "ok"), ("danger", "denied")]
    assert finished.json["iterations"] == 5


def test_the_interrupt_of_a_sub_agent_made_by_hand_is_asked(mihari, monkeypatch):
    monkeypatch.setenv("ASKS", "1")
    running = mihari.start("run", mihari.agent(DANGER + BY_HAND), "go", "--allow", "*", "--json")
    [question] = mihari.questions()
    assert (question.kind, question.agent, question.parkable) == ("interrupt", "worker", False)
    mihari("answer", mihari.latest.name, "allow")
    assert mihari.finish(running).outcomes == [(n, "ok") for n in ("delegate", "safe", "danger")]


def test_at_the_limit_only_the_top_agent_gets_a_last_call(mihari):
    agent = mihari.agent(DANGER + BY_HAND)
    shown = mihari("run", agent, "go", "--allow", "*", "--max-iterations", "2", "--json").json
    assert (shown["reason"], shown["answer"], len(mihari.requests)) == ("iterations", "Done.", 3)
    assert mihari.effects == ["safe"]


def test_a_question_that_cannot_be_parked_ends_for_review(mihari):
    agent = mihari.agent(DANGER + BY_HAND)
    finished = mihari("run", agent, "go", "--allow", "delegate", "--no-wait", "--json")
    assert (finished.code, finished.json["reason"], finished.json["questions"]) == (
        3,
        "question",
        [],
    )
    assert finished.outcomes == [("delegate", "unknown"), ("safe", "cancelled")]


TEAMS = {
    "swarm": """
from strands.multiagent import Swarm
handoff = call("handoff_to_agent", agent_name="worker", message="yours")
first = Agent(name="first", model=Scripted(handoff, "Passed on."))
agent = Swarm([first, worker()])
""",
    "graph": """
from strands.multiagent import GraphBuilder
builder = GraphBuilder()
builder.add_node(Agent(name="first", model=Scripted("Passed on.")), "first")
builder.add_node(worker(), "worker")
builder.add_edge("first", "worker")
agent = builder.build()
""",
}


@pytest.mark.parametrize("team", TEAMS)
def test_a_team_is_one_prompt(mihari, monkeypatch, team):
    monkeypatch.setenv("ASKS", "1")
    agent = mihari.agent(DANGER + TEAMS[team])
    running = mihari.start("run", agent, "go", "--allow", "safe", "--json")
    for kind in ("approval", "interrupt"):
        [question] = mihari.questions()
        assert (question.kind, question.agent, question.tool) == (kind, "worker", "danger")
        mihari("answer", mihari.latest.name, "allow")
    shown = mihari.finish(running).json
    assert (shown["answer"], shown["iterations"]) == ("Worked.", len(mihari.requests))
    assert mihari.effects == ["safe", "danger"]


def test_a_swarm_has_no_default_timeout_and_fails_at_a_limit_of_its_own(mihari):
    limited = TEAMS["swarm"].replace("worker()]", "worker()], max_handoffs=1")
    limited += "effect(agent.node_timeout > 86400)"
    finished = mihari("run", mihari.agent(DANGER + limited), "go", "--allow", "*")
    assert (finished.code, "ended unfinished" in finished.err, mihari.effects) == (1, True, [True])


def test_a_direct_call_goes_through_the_gate(mihari):
    mihari.agent(DANGER + "agent = worker()\nprint(agent.tool.danger()['status'])")
    finished = mihari("run", "agent.py", "--deny", "danger")
    assert (finished.out, mihari.effects) == ("error\n", [])


def test_structured_output_needs_no_rule(mihari):
    agent = mihari.agent("""
        import pydantic
        class Verdict(pydantic.BaseModel):
            good: bool
        agent = Agent(model=Scripted(call("Verdict", good=True)), structured_output_model=Verdict)
    """)
    assert mihari("run", agent, "go", "--no-wait").out == '{"good":true}\n'
