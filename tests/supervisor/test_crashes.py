import psutil
import pytest

from mihari.agents import source
from tests.support.bench import eventually
from tests.support.faults import IN_CHILDREN, kill_at_random, victim
from tests.support.systems import posix_only

PAIR = """
@tool(context=True)
def quick(tool_context: ToolContext):
    "Quick."
    effect("quick")
    tool_context.agent.state.set("seen", ["quick"])
    picture = {"image": {"format": "png", "source": {"bytes": b"\\x89\\x00\\xff"}}}
    return {"status": "success", "content": [{"json": {"n": 1}}, picture]}

@tool
def slow():
    "Slow."
    effect("slow")
    wait_for("slow")

def report(messages):
    return "state: %s" % agent.state.get()

thought = {"text": "Both at once.", "signature": "sig=="}
first = lambda m: report(m) if len(m) > 1 else [thought, call("quick"), call("slow")]
agent = Agent(model=Scripted(first, report), tools=[quick, slow])
"""


def kill(mihari, running, kind):
    victim(psutil.Process(running.pid), kind).kill()
    mihari.finish(running)
    eventually(lambda: not mihari.processes())


@pytest.mark.parametrize("kind", ["supervisor", "keeper", "agent"])
def test_a_cut_off_call_is_unknown_and_its_sibling_keeps_its_result(mihari, kind):
    running = mihari.start("run", mihari.agent(PAIR), "go", "--allow", "*")
    eventually(lambda: "slow" in mihari.effects and mihari.session().tally)
    assert mihari("resume", mihari.latest.name, "twice").code == 2
    kill(mihari, running, kind)
    shown = mihari.finished()
    assert (shown.json["status"], shown.json["reason"]) == ("failed", "crash")
    assert shown.outcomes == [("quick", "ok"), ("slow", "unknown")]

    assert mihari("resume", mihari.latest.name).out == "state: {'seen': ['quick']}\n"
    assert sorted(mihari.effects) == ["quick", "slow"]
    _, asked, results, *_ = mihari.requests[-1]["messages"]
    assert asked["content"][0]["reasoningContent"]["reasoningText"]["signature"] == "sig=="
    kept, lost = (block["toolResult"]["content"] for block in results["content"])
    assert kept[0] == {"json": {"n": 1}}
    assert kept[1]["image"]["source"]["bytes"] == repr(b"\x89\x00\xff")
    assert "unknown" in lost[0]["text"]


@pytest.mark.parametrize("kind", ["supervisor", "agent"])
def test_a_question_outlives_a_kill_and_its_tool_runs_once(mihari, kind):
    mihari.release("slow")
    running = mihari.start("run", mihari.agent(PAIR), "go", "--allow", "quick")
    eventually(lambda: mihari.session().parkable and mihari.session().tally)
    kill(mihari, running, kind)
    assert mihari("list", "--json").json[0]["status"] == "waiting"
    assert mihari("answer", mihari.latest.name, "allow").code == 0
    shown = mihari.finished()
    assert shown.outcomes == [("quick", "ok"), ("slow", "ok")]
    assert (shown.json["iterations"], mihari.effects) == (2, ["quick", "slow"])


def test_an_answer_is_kept_if_the_agent_then_fails_to_start(mihari):
    mihari.release("slow")
    mihari("run", mihari.agent(PAIR), "go", "--allow", "quick", "--no-wait")
    [question] = mihari.questions()
    mihari.agent("this is not Python")
    assert source.digest(mihari.session().agent) != question.source
    mihari("answer", mihari.latest.name, "allow")
    assert (mihari.finished().json["status"], mihari.effects) == ("failed", ["quick"])

    mihari.agent(PAIR)
    assert mihari("resume", mihari.latest.name, "--no-wait").code == 0
    assert mihari.effects == ["quick", "slow"]


def test_a_new_prompt_takes_the_place_of_a_parked_question(mihari):
    mihari("run", mihari.agent(PAIR), "go", "--allow", "quick", "--no-wait")
    again = mihari("resume", mihari.latest.name, "never mind", "--json")
    assert (again.code, again.outcomes) == (0, [("quick", "ok"), ("slow", "cancelled")])
    assert "cancelled" in mihari.last_request_text()


def test_a_history_that_its_manager_rewrote_comes_back_as_it_was(mihari):
    agent = mihari.agent("""
        from strands.session import FileSessionManager

        def rewrite(event: AfterInvocationEvent):
            del event.agent.messages[:-4]
            event.agent.messages[0]["content"][0]["text"] += "!"

        own = FileSessionManager("fixed", storage_dir="own")
        agent = Agent(model=Scripted("Yes."), hooks=[rewrite], session_manager=own)
    """)
    mihari("run", agent, "one")
    for prompt in ("two", "three", "four"):
        mihari("resume", mihari.latest.name, prompt)
    texts = [message["content"][0]["text"] for message in mihari.requests[-1]["messages"]]
    assert texts == ["two!", "Yes.", "three", "Yes.", "four"]
    mihari("run", agent, "apart")
    assert len(mihari.requests[-1]["messages"]) == 1


def test_on_a_full_disk_nothing_runs_unrecorded(mihari):
    agent = mihari.agent("""
        @tool
        def work(n: int):
            "Work."
            effect(n)
            return os.urandom(2000).hex()
        agent = Agent(model=Scripted(lambda m: call("work", n=len(m)), log=False), tools=[work])
    """)

    resource = pytest.importorskip("resource")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    finished = mihari("run", agent, "go", "--allow", "*", preexec_fn=limit_files)
    assert (finished.code, "can't be recorded" in finished.err) == (1, True)
    shown = mihari.finished().json
    assert shown["status"] == "failed"
    assert 0 < len(mihari.effects) <= sum(c["outcome"] != "cancelled" for c in shown["calls"])
    assert mihari.processes() == []


@pytest.mark.parametrize("seed", range(2))
def test_kills_at_random_moments(mihari, seed):
    assert kill_at_random(mihari, seed, kills=4).faults == []


@posix_only
def test_kills_at_random_moments_with_agents_in_children(mihari):
    assert kill_at_random(mihari, seed=2, kills=4, code=IN_CHILDREN).faults == []
