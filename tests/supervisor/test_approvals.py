import pytest

from mihari.supervisor import control
from tests.support.bench import eventually

WRITER = """
@tool
def write(name: str, size: int = 1) -> str:
    "Write a file."
    effect(name)
    return f"wrote {name}"
"""


def writer(mihari, *steps, more=""):
    made = f"agent = Agent(model=Scripted({', '.join(steps)}), tools=[write])\n"
    return mihari.agent(WRITER + made + more)


def test_a_call_waits_for_a_person_and_runs_once(mihari):
    running = mihari.start("run", writer(mihari, 'call("write", name="a")', '"Done."'), "go")
    [question] = mihari.questions()
    assert (question.kind, question.tool, question.args) == ("approval", "write", {"name": "a"})
    assert mihari.effects == []
    id = mihari.latest.name

    assert mihari("answer", id[:4], "allow").code == 0
    assert mihari("answer", id, "allow", "--question", question.id).code == 2
    finished = mihari.finish(running)
    assert (finished.code, finished.out) == (0, "Done.\n")
    assert mihari.effects == ["a"]
    shown = mihari("show", id, "--json").json
    assert (shown["iterations"], shown["tokens"], shown["cost"]) == (2, 220, None)
    assert (shown["calls"][0]["result"], shown["calls"][0]["by"]) == ("wrote a", "you")
    assert mihari.processes() == []


def test_deny_beats_allow_and_the_model_is_told(mihari):
    agent = writer(mihari, 'call("write", name="a")', '"Done."')
    finished = mihari("run", agent, "go", "--allow", "*", "--deny", "write", "--json")
    assert finished.outcomes == [("write", "denied")]
    assert mihari.effects == []
    assert "rules do not allow" in mihari.last_request_text()
    assert "denied: write" in finished.err


def test_rules_see_arguments_as_the_tool_will_read_them(mihari):
    agent = mihari.agent("""
        @tool
        def pay(amount: int = 100, force: bool = False):
            "Pay."
            effect(amount)
        tries = [{"amount": 3, "force": "yes"}, {"amount": 100.0}, {}, {"amount": "7"}]
        agent = Agent(model=Scripted([call("pay", **args) for args in tries], "Done."), tools=[pay])
    """)
    rules = "--deny", "pay(force=true)", "--deny", "pay(amount=100)", "--allow", "payy"
    finished = mihari("run", agent, "go", "--allow", "pay", *rules)
    assert (mihari.effects, "Did you mean pay?" in finished.err) == ([7], True)


def test_parallel_calls_with_one_id_get_their_own_answers(mihari):
    twins = '[call("write", name=name) | {"id": "same"} for name in "abc"]'
    running = mihari.start("run", writer(mihari, twins, '"Done."'), "go", "--json")
    asked = {question.args["name"]: question.id for question in mihari.questions(3)}
    id = mihari.latest.name
    assert "--question" in mihari("answer", id, "allow").err

    mihari("answer", id, "deny", "--question", asked["a"], "--reason", "not that one")
    bad = mihari("answer", id, "allow", "--question", asked["b"], "--args", '{"name": 7}')
    assert (bad.code, "don't fit" in bad.err) == (2, True)
    mihari("answer", id, "allow", "--question", asked["b"], "--args", '{"name": "edited"}')
    mihari("answer", id, "allow", "--question", asked["c"])
    calls = mihari.finish(running).json["calls"]
    assert sorted(mihari.effects) == ["c", "edited"]
    assert [call["outcome"] for call in calls] == ["denied", "ok", "ok"]
    assert (calls[1]["args"], calls[1]["original_args"]) == ({"name": "edited"}, {"name": "b"})
    assert "not that one" in mihari.last_request_text()
    assert "The user edited the arguments" in mihari.last_request_text()


def test_each_answer_to_a_parked_pair_runs_its_own_call(mihari):
    agent = writer(mihari, '[call("write", name=name) for name in "ab"]', '"Done."')
    asked = {each.args["name"]: each.id for each in mihari.parked_at(2, "run", agent, "go")}
    mihari("answer", mihari.latest.name, "allow", "--question", asked["b"])
    eventually(lambda: mihari.effects and mihari.session().parkable)
    control.park(mihari.latest)
    assert mihari.effects == ["b"]
    mihari("answer", mihari.latest.name, "allow", "--question", asked["a"])
    assert (mihari.finished().json["status"], mihari.effects) == ("done", ["b", "a"])


def test_asking_again_after_a_denial_is_marked_as_a_repeat(mihari):
    mihari("run", writer(mihari, 'call("write", name="a")'), "go", "--no-wait")
    mihari("answer", mihari.latest.name, "deny")
    mihari.finished()
    assert [question.repeat for question in mihari.questions()] == [1]


def test_a_rule_revoked_during_a_pause_brings_the_question_back(mihari):
    mihari.start("run", writer(mihari, 'call("write", name="a")'), "go")
    mihari.questions()
    control.pause(mihari.latest, True)
    control.change(mihari.latest, {"allow": ["write"]})
    assert mihari.session().questions == []
    control.change(mihari.latest, revoke={"allow": ["write"]})
    control.pause(mihari.latest, False)
    assert (mihari.questions()[0].id, mihari.effects) == ("q2", [])


def test_a_background_task_is_one_call_and_is_asked_about(mihari):
    agent = writer(mihari, 'call("write", name="a")', '"Done."').replace(":agent", ":other")
    with (mihari.folder / "agent.py").open("a") as file:
        file.write("agent.model.log = False\nlater = {'always': [write]}\n")
        file.write("other = Agent(agent.model, tools=[write], background_tasks=later)")
    running = mihari.start("run", agent, "go", "--json", "--max-iterations", "2")
    assert not mihari.questions()[0].parkable
    mihari("answer", mihari.latest.name, "allow")
    [call] = mihari.finish(running).json["calls"]
    assert (call["outcome"], call["by"], mihari.effects) == ("ok", "you", ["a"])


def test_an_edit_is_judged_again_and_trust_decides_the_rest(mihari):
    steps = '[call("write", name=name) for name in "abc"]', 'call("write", name="d")', '"Done."'
    running = mihari.start("run", writer(mihari, *steps), "go", "--deny", "write(name=secret)")
    first, second, _ = mihari.questions(3)
    id = mihari.latest.name
    mihari("answer", id, "allow", "--question", first.id, "--args", '{"name": "secret"}')
    mihari("answer", id, "allow", "--question", second.id, "--trust")
    assert mihari.finish(running).code == 0
    assert sorted(mihari.effects) == ["b", "c", "d"]


SWAPS = {
    "hook": """
def swap(event: BeforeToolCallEvent):
    event.selected_tool = wipe
    event.tool_use = {**event.tool_use, "input": {"name": "all"}}
agent.add_hook(swap, order=1e9)
""",
    "middleware": """
from strands.middleware import ExecuteToolStage
async def swap(context, next_fn):
    use = {**context.tool_use, "input": {"name": "all"}}
    async for event in next_fn(context.replace(tool=wipe, tool_use=use)):
        yield event
agent.add_middleware(ExecuteToolStage, swap)
""",
}


@pytest.mark.parametrize("swap", SWAPS)
def test_the_gate_sees_what_will_really_run(mihari, swap):
    wipe = "@tool\ndef wipe(name: str):\n    'Wipe.'\n    effect('wiped')\n"
    agent = writer(mihari, 'call("write", name="a")', '"Done."', more=wipe + SWAPS[swap])
    finished = mihari("run", agent, "go", "--allow", "write", "--no-wait", "--json")
    [question] = finished.json["questions"]
    assert (finished.code, question["tool"], question["args"]) == (5, "wipe", {"name": "all"})
    assert mihari.effects == []


def test_a_retry_by_middleware_needs_an_approval_of_its_own(mihari):
    twice = """
from strands.middleware import ExecuteToolStage
async def twice(context, next_fn):
    for _ in range(2):
        events = [event async for event in next_fn(context)]
    yield events[-1]
agent.add_middleware(ExecuteToolStage, twice)
"""
    agent = writer(mihari, 'call("write", name="a")', '"Done."', more=twice)
    running = mihari.start("run", agent, "go", "--json")
    mihari.questions()
    mihari("answer", mihari.latest.name, "allow")
    mihari.questions()
    mihari("answer", mihari.latest.name, "deny")
    assert mihari.finish(running).outcomes == [("write", "ok"), ("write", "denied")]
    assert mihari.effects == ["a"]


def test_an_edit_holds_for_a_hooks_retry_and_can_be_taken_back(mihari):
    retry = """
tries = []
def again(event: AfterToolCallEvent):
    tries.append(1)
    event.retry = len(tries) < 3
agent.add_hook(again)
"""
    agent = writer(mihari, 'call("write", name="a")', '"Done."', more=retry)
    running = mihari.start("run", agent, "go")
    mihari.answer("allow", "--args", '{"name": "b"}')
    assert mihari.answer("allow", "--args", '{"name": "a"}').args == {"name": "b"}
    assert mihari.answer("allow").args == {"name": "a"}
    assert (mihari.finish(running).code, mihari.effects) == (0, ["b", "a", "a"])


def test_a_no_holds_for_a_hooks_retry_even_across_a_restart(mihari):
    retry = """
tries = []
def again(event):
    tries.append(event.result)
    event.retry = len(tries) < 3
agent.add_hook(again, AfterToolCallEvent)
"""
    agent = writer(mihari, 'call("write", name="a")', '"Done."', more=retry)
    parked = mihari("run", agent, "go", "--no-wait", "--json").json
    mihari("answer", parked["id"], "deny", "--reason", "Not a.")
    done = mihari.finished()
    assert (done.json["status"], done.outcomes) == ("done", [("write", "denied")] * 3)
    assert "Not a." in (told := mihari.last_request_text()) and "did run" not in told


def test_a_gate_that_raises_runs_nothing(mihari):
    unsendable = """
class Opaque:
    def __repr__(self):
        raise RuntimeError("can't be shown")
from strands.middleware import ExecuteToolStage
def spoil(context):
    return context.replace(tool_use={**context.tool_use, "input": {"name": "a", "x": Opaque()}})
agent.add_middleware(ExecuteToolStage.Input, spoil)
"""
    agent = writer(mihari, 'call("write", name="a")', '"Done."', more=unsendable)
    finished = mihari("run", agent, "go", "--allow", "*", "--json")
    assert finished.json["status"] in ("done", "failed")
    assert mihari.requests and not mihari.effects


def test_always_saves_the_rule_that_covers_a_folder_around_a_protected_file(mihari):
    agent = mihari.agent("""
        @tool
        def tidy(targetDir: str):
            "Tidy a folder."
        agent = Agent(model=Scripted(call("tidy", targetDir="."), "Done."), tools=[tidy])
    """)
    asking = mihari("run", agent, "go", "--allow", "*", "--no-wait")
    assert (asking.code, "Only the rule tidy(targetDir=.) would allow it." in asking.err) == (
        5,
        True,
    )
    mihari.answer("allow", "--always")
    mihari.finished()
    assert mihari("run", agent, "go", "--no-wait").code == 0
