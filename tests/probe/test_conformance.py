"""Mihari's promises, which every adapter must keep as far as it covers them."""

import json
import re

import pytest

from mihari.session import lock, records
from mihari.session.question import Reply
from mihari.supervisor import control, to_model
from tests.probe.conftest import ADAPTERS
from tests.support.agent_path.traces import LAST_WORDS
from tests.support.bench import eventually

needs = pytest.mark.needs

STUCK = '''
@tool
def lookup(id: str):
    """Find an order."""
    effect(id)
    return "ERROR: not found"
agent = make(Scripted(call("lookup", id="7")), [lookup])
'''


def kill(mihari):
    folder = mihari.latest
    mihari.kill_all()
    eventually(lambda: not lock.is_held(folder))


def test_parallel_calls_get_their_own_answers_and_the_model_is_told(mihari, agent):
    spec = agent("""
        calls = [call("delete", path=name) for name in "abc"]
        agent = make(Scripted(calls, [iter(["All ", "done."])]), [delete])
    """)
    run = mihari.start("run", spec, "Tidy up", "--json")
    asked = {question.args["path"]: question.id for question in mihari.questions(3)}
    assert mihari.effects == []
    control.answer(mihari.latest, asked["c"], Reply("allow", args={"path": "z"}))
    control.answer(mihari.latest, asked["a"], Reply("deny", "I need it"))
    control.answer(mihari.latest, asked["b"], Reply("allow"))
    done = mihari.finish(run)

    assert sorted(mihari.effects) == ["delete b", "delete z"]
    outcomes = {call["args"].get("path"): call["outcome"] for call in done.json["calls"]}
    assert outcomes == {"a": "denied", "b": "ok", "z": "ok"}
    assert to_model.refusal("I need it") in mihari.last_request_text()
    assert "The user edited the arguments" in mihari.last_request_text()
    assert done.json["answer"] == "All done."


@needs("restoring")
def test_a_call_of_an_unknown_tool_is_an_error_and_asks_nobody(mihari, agent):
    done = mihari(
        "run", agent('agent = make(Scripted(call("nonesuch"), "Done."), [delete])'), "Go", "--json"
    )
    assert done.outcomes == [("nonesuch", "error")]


@needs("tool starts")
def test_a_tool_that_raises_has_failed(mihari, agent):
    spec = agent('''
        @tool
        def divide(by: int):
            """Divide."""
            return 1 / by
        agent = make(Scripted(call("divide", by=0), "Done."), [divide])
    ''')
    assert mihari("run", spec, "Go", "--allow", "*", "--json").outcomes == [("divide", "error")]


def test_rules_judge_where_a_path_leads(mihari, agent):
    spec = agent("""
        steps = [call("delete", path="tmp/../keys/a"), call("delete", path="tmp/a")]
        agent = make(Scripted(*steps, "Done."), [delete])
    """)
    done = mihari("run", spec, "Go", "--allow", "*", "--deny", "*(path=keys)", "--json")
    assert done.outcomes == [("delete", "denied"), ("delete", "ok")]
    assert mihari.effects == ["delete tmp/a"]
    assert to_model.DENIED_BY_RULE in mihari.last_request_text()


@pytest.mark.parametrize(("tool", "outcome"), [("delete", "cancelled"), ("slow", "unknown")])
def test_stop_ends_a_call_that_waits_or_runs(mihari, agent, tool, outcome):
    args = {"path": "a"} if tool == "delete" else {}
    spec = agent(f'agent = make(Scripted(call("{tool}", **{args})), [delete, slow])')
    run = mihari.start("run", spec, "Go", "--allow", "slow", "--json")
    eventually(lambda: mihari.effects or mihari.session().questions)
    control.stop(mihari.latest)
    done = mihari.finish(run)
    assert (done.json["status"], done.outcomes) == ("stopped", [(tool, outcome)])
    assert ("delete a" in mihari.effects, mihari.processes()) == (False, [])


@needs("tool starts")
def test_a_tools_own_question_belongs_to_its_call(mihari, agent):
    spec = agent('''
        @tool
        def careful():
            """Ask first."""
            return input("Sure? (y/n) ")
        agent = make(Scripted(call("careful"), "Done."), [careful])
    ''')
    run = mihari.start("run", spec, "Go", "--allow", "*", "--json")
    assert mihari.answer("deny", "--reason", "Not today").tool == "careful"
    [call] = mihari.finish(run).json["calls"]
    assert (call["outcome"], call["ran_after_no"]) == ("ok", True)
    assert "Not today" in mihari.last_request_text()


def test_a_stuck_agent_is_halted_though_its_model_can_not_be_told(mihari):
    spec = mihari.agent(STUCK, prelude=ADAPTERS["tiny"][0])
    done = mihari("run", spec, "Find 7", "--allow", "*", "--json")
    assert (done.code, done.json["reason"]) == (3, "loop")
    assert len(mihari.effects) < 8


def test_a_run_says_so_if_its_model_calls_were_not_seen(mihari, agent, adapter):
    done = mihari("run", agent('agent = make(Scripted("Done."), [])'), "Go")
    assert (done.code, "were not enforced" in done.err) == (0, "models" not in ADAPTERS[adapter][1])


@needs("models")
def test_a_budget_ends_the_run(mihari, agent):
    spec = agent("""
        agent = make(Scripted(lambda seen: call("delete", path=str(len(seen)))), [delete])
    """)
    done = mihari("run", spec, "Go", "--allow", "*", "--max-tokens", "100", "--json")
    assert (done.code, done.json["reason"], len(mihari.requests)) == (3, "tokens", 1)
    assert (done.json["tokens"] in (110, 1100), done.json["estimated"]) == (True, False)


@needs("models")
def test_a_message_reaches_the_model_and_stays_in_its_history(mihari, agent):
    spec = agent("""
        steps = [call("slow"), call("delete", path="a"), "Done."]
        agent = make(Scripted(lambda seen: steps[len(seen) // 2]), [slow, delete])
    """)
    run = mihari.start("run", spec, "Go", "--allow", "*")
    eventually(lambda: mihari.effects)
    control.message(mihari.latest, "In French, please")
    mihari.release("slow")
    assert mihari.finish(run).out == "Done.\n"
    assert [str(each).count("In French") for each in mihari.requests] == [0, 1, 1]


@needs("models", "restoring")
def test_a_reply_is_counted_and_shown_as_it_streams(mihari, agent):
    spec = agent('agent = make(Scripted([iter(["All ", "done."])]), [])')
    assert mihari("run", spec, "Go", "--json").json["tokens"] == 110
    assert ["All ", "done."] in [getattr(row, "parts", None) for row in mihari.session().rows]


@needs("restoring")
def test_a_question_survives_a_kill_and_each_tool_runs_once(mihari, agent):
    spec = agent("""
        calls = [call("delete", path="safe"), call("delete", path="risky")]
        agent = make(Scripted(calls, "Done."), [delete])
    """)
    run = mihari.start("run", spec, "Tidy up", "--allow", "delete(path=safe)")
    mihari.questions()
    eventually(lambda: mihari.session().tally.get("ok"))
    kill(mihari)
    mihari.finish(run)

    assert mihari("answer", mihari.latest.name, "allow").code == 0
    done = mihari.finished()
    assert (done.json["status"], done.outcomes) == ("done", [("delete", "ok")] * 2)
    assert mihari.effects == ["delete safe", "delete risky"]
    assert len(mihari.requests) == 2
    assert "deleted safe" in mihari.last_request_text()


@needs("restoring")
@pytest.mark.parametrize(
    "end", [lambda mihari: control.stop(mihari.latest), kill], ids=["stop", "kill"]
)
def test_nothing_runs_again_after_a_run_is_cut_off(mihari, agent, end):
    spec = agent("""
        def step(messages):
            return [call("delete", path="a"), call("slow")] if len(messages) == 1 else "Fine."
        agent = make(Scripted(step), [delete, slow])
    """)
    run = mihari.start("run", spec, "Go", "--allow", "*")
    eventually(lambda: "slow" in mihari.effects and mihari.session().tally.get("ok"))
    end(mihari)
    mihari.finish(run)
    assert not mihari.processes()

    done = mihari("resume", mihari.latest.name, "What happened?", "--json")
    assert done.json["answer"] == "Fine."
    assert sorted(done.outcomes) == [("delete", "ok"), ("slow", "unknown")]
    assert sorted(mihari.effects) == ["delete a", "slow"]
    assert mihari.last_request_text().count("deleted a") == 1
    assert to_model.UNKNOWN in mihari.last_request_text()


@needs("models")
def test_a_stuck_agent_is_guided_then_gives_an_answer(mihari, agent, adapter):
    spec = agent(STUCK)
    done = mihari("run", spec, "Find 7", "--allow", "*", "--json")
    assert (done.code, done.json["reason"], done.json["answer"]) == (3, "loop", LAST_WORDS)
    assert len(mihari.requests) <= 8
    assert mihari.requests[-1]["tools"] == [] or adapter == "loop-Converse"
    [alarm] = [row for row in mihari.session().rows if isinstance(row, records.Alarmed)]
    last_words = json.dumps(mihari.requests[-1]["messages"][-1], ensure_ascii=False)
    assert to_model.LAST_CALL in last_words
    told = re.sub(r"This call was skipped[^.]*\. Your", "", mihari.last_request_text())
    assert told.count(alarm.guidance.partition("\n")[0]) == 1


@needs("models", "restoring")
def test_the_last_call_runs_no_tool_even_if_the_model_insists(mihari, agent):
    spec = agent("""
        step = lambda messages: call("delete", path=str(steps_taken(messages)))
        agent = make(Scripted(step, obedient=False), [delete])
    """)
    done = mihari("run", spec, "Go", "--allow", "*", "--max-iterations", 2, "--json")
    assert (done.code, done.json["reason"]) == (3, "iterations")
    assert done.json["answer"] == "The model gave no answer in its last turn."
    assert mihari.effects == ["delete 0", "delete 1"]


@needs("models", "restoring")
def test_a_message_during_the_last_reply_gets_another(mihari, agent):
    spec = agent("""
        def step(messages):
            return call("slow") if len(messages) == 1 else wait_for("answer") or "Done."
        agent = make(Scripted(step), [slow])
    """)
    run = mihari.start("run", spec, "Go", "--allow", "*")
    eventually(lambda: mihari.effects)
    control.message(mihari.latest, "In French, please")
    mihari.release("slow")
    eventually(lambda: len(mihari.requests) == 2)
    assert "In French, please" in mihari.last_request_text()
    control.message(mihari.latest, "And briefly")
    mihari.release("answer")

    assert mihari.finish(run).code == 0
    told = mihari.last_request_text()
    assert told.count("In French") == told.count("And briefly") == 1
    assert told.index("In French") < told.index("Done.") < told.index("And briefly")


@needs("models", "restoring")
def test_a_reply_without_end_is_cut(mihari, agent):
    spec = agent("""
        agent = make(Scripted([itertools.repeat("Let me think about that again. ")]), [])
    """)
    done = mihari("run", spec, "Go", "--json")
    assert (done.code, done.json["reason"]) == (3, "loop")
    assert done.json["answer"].endswith("[cut off: it repeated itself]")
