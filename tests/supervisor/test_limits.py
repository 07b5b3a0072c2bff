import pytest

from mihari.session import records as r
from mihari.session.question import Reply
from mihari.session.store import Store
from mihari.supervisor import control, prepare
from tests.support.bench import eventually

ENDLESS = """
@tool
def page(n: int):
    "Read a page."
    return f"page {n} is about topic {n * 7919}"

next_page = lambda messages: call("page", n=len(messages))
agent = Agent(model=Scripted(next_page, %s), tools=[page])
"""


def endless(mihari, model=""):
    return mihari.agent(ENDLESS % model)


def test_unattended_it_wraps_up_at_25_and_continue_gives_a_new_allowance(mihari):
    finished = mihari("run", endless(mihari), "go", "--allow", "page", "--json")
    shown = finished.json
    assert (finished.code, shown["status"], shown["reason"]) == (3, "halted", "iterations")
    assert (shown["answer"], len(shown["calls"])) == ("This is all I found.", 25)
    assert [bool(request["tools"]) for request in mihari.requests] == [True] * 25 + [False]
    assert "what is still unknown" in mihari.last_request_text()

    again = mihari("resume", shown["id"], "--max-iterations", "2", "--json").json
    assert (again["status"], len(again["calls"])) == ("halted", 27)
    assert mihari.requests[-1]["messages"][0]["content"] == [{"text": "go"}]


def test_a_call_in_the_last_turn_does_not_run(mihari, monkeypatch):
    monkeypatch.setenv("MAX_ITERATIONS", "2")
    finished = mihari("run", endless(mihari, "obedient=False"), "go", "--allow", "*", "--json")
    assert (finished.code, len(finished.outcomes), len(mihari.requests)) == (3, 2, 3)


def test_attended_it_asks_and_the_question_can_be_parked(mihari):
    choices = {"allow": ["page"], "max_iterations": 2}
    control.start(prepare.new_session(Store(), endless(mihari), "go", choices=choices))
    [question] = mihari.questions()
    assert (question.kind, question.more) == ("limit", 2)
    control.park(mihari.latest)
    eventually(lambda: not mihari.processes())

    control.answer(mihari.latest, question.id, Reply("allow"))
    [question] = mihari.questions()
    assert (mihari.session().turn.iterations, mihari.session().limit) == (4, 4)
    control.answer(mihari.latest, question.id, Reply("deny"))
    shown = mihari.finished().json
    assert (shown["reason"], shown["answer"]) == ("iterations", "This is all I found.")


def test_budgets_hold_across_prompts_and_allow_no_last_call(mihari):
    agent = endless(mihari, "model_id='gpt-4o', tokens=(100_000, 1000)")
    shown = mihari("run", agent, "go", "--allow", "*", "--max-cost", "0.5", "--json").json
    assert (shown["reason"], shown["answer"], len(mihari.requests)) == ("cost", None, 2)
    assert shown["cost"] == pytest.approx(0.52)

    assert mihari("resume", shown["id"], "more").code == 3
    assert len(mihari.requests) == 2
    assert mihari("set", shown["id"], "--max-cost", "9", "--max-tokens", "300k").code == 0
    raised = mihari("resume", shown["id"], "--price", "1/0", "--json").json
    assert (raised["reason"], raised["tokens"]) == ("tokens", 303_000)
    assert raised["cost"] == pytest.approx(0.62)


def test_model_calls_outside_the_loop_are_counted_once_and_held_to_the_budget(mihari):
    agent = mihari.agent("""
        from strands.agent.conversation_manager import SummarizingConversationManager

        class Derived(Scripted):
            async def stream(self, *args, **kwargs):
                async for event in super().stream(*args, **kwargs):
                    yield event

        @tool
        async def ponder():
            "Ask a model of its own, without end."
            while True:
                async for _ in Derived("Hm.", tokens=(999, 1), log=False).stream([]):
                    pass
                effect("paid")

        def think(messages):
            return call("ponder") if "ponder" in str(messages[-1]) else "Yes."

        def summarize(event):
            if len(event.agent.messages) == 4:
                manager.reduce_context(event.agent)

        manager = SummarizingConversationManager(0.5, preserve_recent_messages=1)
        model = Derived(think, tokens=(9, 1), log=False)
        agent = Agent(model=model, tools=[ponder], conversation_manager=manager)
        agent.add_hook(summarize, AfterInvocationEvent)
    """)
    id = mihari("run", agent, "one", "--allow", "ponder", "--json").json["id"]
    shown = mihari("resume", id, "two", "--json").json
    assert (shown["status"], shown["iterations"], shown["tokens"]) == ("done", 1, 30)
    shown = mihari("resume", id, "ponder", "--max-tokens", "3000", "--json").json
    assert (shown["reason"], shown["tokens"], mihari.effects) == ("tokens", 3040, ["paid"] * 3)


def test_the_time_budget_ends_a_hung_tool_and_waiting_is_free(mihari):
    agent = mihari.agent("""
        @tool
        def hang():
            "Hang."
            time.sleep(600)
        agent = Agent(model=Scripted([call("hang"), call("hang")]), tools=[hang])
    """)
    running = mihari.start("run", agent, "go", "--json")
    mihari.questions(2)
    waiting = mihari.session()
    assert waiting.working_time(waiting.updated + 3600) == waiting.seconds
    control.change(mihari.latest, {"max_time": waiting.seconds + 1.5})
    control.answer(mihari.latest, "q1", Reply("allow"))
    finished = mihari.finish(running)
    assert finished.json["reason"] == "time"
    assert finished.outcomes == [("hang", "unknown"), ("hang", "cancelled")]


@pytest.mark.parametrize(("demo", "most"), [("lookup", 8), ("pingpong", 10)])
def test_the_looping_demos_show_all_three_steps(mihari, demo, most):
    finished = mihari("run", f"demo:{demo}", "--json")
    shown = finished.json
    assert (finished.code, shown["reason"]) == (3, "loop")
    assert shown["iterations"] <= most
    assert shown["answer"].startswith("I could not")
    assert max(call["repeat"] for call in shown["calls"]) >= 2
    assert "blocked" in [outcome for _, outcome in finished.outcomes]
    steps = [type(row) for row in mihari.session().rows if isinstance(row, r.Alarmed | r.Halted)]
    assert steps == [r.Alarmed, r.Halted]


STUCK = """
@tool
def lookup(id: str):
    "Look up."
    effect(id)
    return "found" if id == "other" else "ERROR: not found"

@tool
def final_answer(answer: str):
    "Give the answer."
    return "ok"

def think(messages):
    last = str(messages[-1])
    if "last turn" in last:
        return call("final_answer", answer="It is not there.")
    if "'found'" in last:
        return "Found."
    heeds = os.environ.get("HEED") and len(messages[-1]["content"]) > 1
    return call("lookup", id="other" if heeds else "same")

agent = Agent(model=Scripted(think), tools=[lookup, final_answer])
"""


def test_a_model_that_heeds_the_guidance_carries_on(mihari, monkeypatch):
    monkeypatch.setenv("HEED", "1")
    shown = mihari("run", mihari.agent(STUCK), "go", "--allow", "*", "--json").json
    assert (shown["status"], shown["answer"]) == ("done", "Found.")
    assert mihari.session().banner is None


def test_max_repeat_and_a_final_tool(mihari):
    options = "--allow", "*", "--max-repeat", "lookup=1", "--final-tool", "final_answer"
    shown = mihari("run", mihari.agent(STUCK), "go", *options, "--json").json
    assert (shown["reason"], shown["answer"]) == ("loop", "It is not there.")
    assert (mihari.effects, mihari.requests[-1]["tools"]) == (["same"], ["final_answer"])


def test_max_repeat_can_be_set_on_a_running_task(mihari):
    running = mihari.start("run", mihari.agent(STUCK), "go")
    mihari.questions()
    control.change(mihari.latest, {"max_repeat": {"lookup": 1}, "allow": ["lookup"]})
    assert (mihari.finish(running).code, mihari.effects) == (3, ["same"])


def test_the_guard_remembers_across_parking_and_can_be_told_it_is_no_loop(mihari):
    mihari("run", mihari.agent(STUCK), "go", "--no-wait", "--max-iterations", "9")
    id = mihari.latest.name
    for _ in range(2):
        mihari("answer", id, "allow")
        shown = mihari.finished().json
    assert [call["repeat"] for call in shown["calls"]] == [0, 1, 0]
    mihari("set", id, "--not-a-loop", "lookup", "--allow", "*")
    assert (mihari.finished().json["reason"], len(mihari.effects)) == ("iterations", 9)


def test_a_reply_that_repeats_without_end_is_cut_off(mihari):
    agent = mihari.agent("""
        import itertools
        agent = Agent(model=Scripted([itertools.cycle(["Let me check ", "that again. "])]))
    """)
    shown = mihari("run", agent, "go", "--json").json
    assert (shown["status"], shown["reason"]) == ("halted", "loop")
    assert shown["answer"].endswith("[cut off: it repeated itself]")


def test_one_prompt_can_run_far_past_the_sdks_recursion_limit(mihari):
    agent = mihari.agent("""
        done = 0
        @tool
        def page(n: int):
            "Read a page."
            return f"page {n} is about topic {n * 7919}"

        def think(messages):
            global done
            done += 1
            return call("page", n=done) if done < 420 else messages[0]["content"][0]["text"]

        agent = Agent(model=Scripted(think, log=False), tools=[page])
    """)
    shown = mihari(
        "run", agent, "the task", "--allow", "*", "--max-iterations", "1000", "--json"
    ).json
    assert (shown["status"], shown["iterations"], shown["answer"]) == ("done", 420, "the task")
