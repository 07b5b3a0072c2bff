import pytest

IN_A_METHOD = """
class Files:
    @tool(context=True)
    def delete(self, name: str, tool_context: ToolContext):
        "Delete a file."
        answer = tool_context.interrupt("confirm", reason={"name": name})
        effect(answer)
        return answer == "y"

agent = Agent(model=Scripted(*STEPS), tools=[Files().delete])
"""

IN_A_HOOK = """
@tool
def step(n: int):
    "Take a step."
    effect(n)
    return f"at {n}"

def ask(event: BeforeToolCallEvent):
    if event.interrupt("go-on", reason="Go on?") not in ("y", "sure"):
        event.cancel_tool = "no"
    elif os.environ.get("REWRITE"):
        event.tool_use = {**event.tool_use, "input": {"n": 99}}

agent = Agent(model=Scripted(*STEPS), tools=[step], hooks=[ask])
"""


def with_steps(mihari, code, *steps):
    return mihari.agent(f"STEPS = [{', '.join(steps)}, 'Done.']\n{code}")


def test_a_tools_own_interrupt_takes_yes_no_text_and_json(mihari):
    agent = with_steps(mihari, IN_A_METHOD, *(f'call("delete", name="{n}")' for n in "abcde"))
    running = mihari.start("run", agent, "go", "--allow", "delete", "--json")
    [question] = mihari.questions()
    assert (question.kind, question.name, question.reason) == (
        "interrupt",
        "confirm",
        {"name": "a"},
    )
    for words in (["allow"], ["後で"], ['{"keep": [1]}'], ["null"], ["deny"]):
        mihari.answer(*words)
    finished = mihari.finish(running)
    assert mihari.effects == ["y", "後で", {"keep": [1]}, "null", "n"]
    assert [call["ran_after_no"] for call in finished.json["calls"]] == [False] * 4 + [True]
    assert "and answered: 後で" in mihari.last_request_text()
    own, note = mihari.requests[-1]["messages"][-1]["content"][0]["toolResult"]["content"]
    assert (own, "and said no" in note["text"]) == ({"text": "false"}, True)


def test_a_t_that_the_hook_takes_for_a_no_earns_no_trust(mihari):
    agent = with_steps(mihari, IN_A_HOOK, 'call("step", n=1)', 'call("step", n=2)')
    mihari("run", agent, "go", "--no-wait")
    mihari.answer("t")
    assert (mihari.finished().outcomes[-1], mihari.effects) == (("step", "pending"), [])


def test_trust_answers_a_hook_from_then_on_even_after_a_restart(mihari):
    agent = with_steps(mihari, IN_A_HOOK, 'call("step", n=1)', 'call("step", n=2)')
    assert mihari("run", agent, "go", "--no-wait").code == 5
    mihari.answer("allow", "--trust")
    assert mihari.finished().outcomes == [("step", "ok")] * 2
    again = mihari("resume", mihari.latest.name, "again", "--no-wait", "--json")
    assert (again.code, again.json["iterations"]) == (0, 3)
    assert mihari.effects == [1, 2, 1, 2]


def test_a_deny_rule_wins_over_a_yes_to_the_hook(mihari):
    agent = with_steps(mihari, IN_A_HOOK, 'call("step", n=1)', 'call("step", n=2)')
    running = mihari.start("run", agent, "go", "--deny", "step(n=1)", "--json")
    mihari.answer("allow")
    mihari.answer("deny")
    calls = mihari.finish(running).json["calls"]
    assert [(c["outcome"], c["by"]) for c in calls] == [
        ("denied", "the rule step(n=1)"),
        ("denied", "you"),
    ]
    assert mihari.effects == []


@pytest.mark.parametrize(("reply", "rewrite", "shown"), [("allow", "1", 99), ("sure", "", 1)])
def test_mihari_asks_unless_this_very_call_was_approved(mihari, monkeypatch, reply, rewrite, shown):
    monkeypatch.setenv("REWRITE", rewrite)
    mihari("run", with_steps(mihari, IN_A_HOOK, 'call("step", n=1)'), "go", "--no-wait")
    mihari.answer(reply)
    [question] = mihari.finished().json["questions"]
    assert (question["kind"], question["args"], mihari.effects) == ("approval", {"n": shown}, [])
    mihari.answer("allow")
    assert mihari.finished().outcomes == [("step", "ok")]
    assert mihari.effects == [shown]


def test_the_counter_goes_on_from_where_it_was_parked(mihari):
    mihari("run", "demo:counter", "Count to 3.", "--no-wait")
    for count in range(3):
        [question] = mihari.finished().json["questions"]
        assert question["text"].startswith(f"The count is {count}.")
        mihari.answer("allow")
    shown = mihari.finished().json
    assert (shown["answer"], shown["iterations"]) == ("Done: the count is 3.", 4)
    assert [(c["result"], c["repeat"]) for c in shown["calls"]] == [
        (f"count = {n}", 0) for n in (1, 2, 3)
    ]


def test_the_sdks_own_ways_of_asking_take_one_question_each(mihari):
    agent = mihari.agent("""
        from strands.vended_interventions.hitl import HumanInTheLoop
        from strands.vended_tools import handoff_to_user
        from strands_tools import file_write

        @tool
        def pay():
            "Pay."
            effect("paid")

        steps = [call("handoff_to_user", message="Which one?"), call("pay")]
        steps += [call("file_write", path="note.txt", content="hi"), "Done."]
        asker = HumanInTheLoop(allowed_tools=["handoff_to_user", "file_write"])
        tools = [handoff_to_user, pay, file_write]
        agent = Agent(model=Scripted(*steps), tools=tools, interventions=[asker])
    """)
    running = mihari.start("run", agent, "go", "--json")
    assert mihari.questions()[0].free_text
    for reply in ("no", "allow", "allow"):
        mihari.answer(reply)
    finished = mihari.finish(running)
    assert [outcome for _, outcome in finished.outcomes] == ["ok"] * 3
    assert finished.json["calls"][0]["result"].split()[-1] == "no"
    assert (mihari.effects, (mihari.folder / "note.txt").read_text()) == (["paid"], "hi")
    assert mihari.session().asked == 3
