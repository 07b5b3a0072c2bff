"""What Mihari makes of a real client's replies: their ends, their counts and their retries."""

import subprocess
import sys

import pytest

from tests.support.mock_providers import Ending, Failure, call

pytestmark = pytest.mark.needs("models", "restoring")

ON_OPENAI = "agent = make(openai(), [delete])"


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (["Blocked.", Ending("content_filter")], "refused or blocked"),
        ([""], "was empty"),
        (['<tool_call>{"name": "delete", "arguments": {}}</tool_call>'], "left as text"),
    ],
)
def test_a_final_reply_that_is_no_answer_needs_review(mihari, agent, mock, reply, why):
    mock.play([reply])
    done = mihari("run", agent(ON_OPENAI), "Go", "--json")
    assert (done.code, done.json["status"], done.json["reason"]) == (3, "halted", "answer")
    assert why in done.json["why"] and why in done.err
    assert "No tool calls were seen" in done.err


def test_a_reply_that_was_cut_short_can_be_continued(mihari, langgraph, mock):
    mock.play([["First, you", Ending("length")], "First, you mix."])
    cut = mihari("run", langgraph(ON_OPENAI), "Go", "--json").json
    assert (cut["answer"], cut["why"]) == (
        "First, you",
        "The model's last reply was cut short (length).",
    )
    assert mihari("resume", cut["id"]).out == "First, you mix.\n"


def test_one_refused_task_marks_a_whole_script(mihari, strands, mock):
    mock.play([["No.", Ending("guardrail_intervened")], "Fine."])
    script = strands('Agent()("One")\nAgent()("Two")').removesuffix(":agent")
    assert mihari("run", script, "--json").json["reason"] == "answer"


def test_tokens_that_the_server_does_not_report_are_estimated(mihari, agent, mock):
    mock.play([call("delete", path=str(n)), Ending(has_usage=False)] for n in range(9))
    options = "--allow", "*", "--max-tokens", "15k", "--json"
    done = mihari("run", agent(ON_OPENAI), "word " * 8000, *options)
    assert (done.json["reason"], done.json["estimated"], len(mock.requests)) == ("tokens", True, 2)
    assert 20_000 < done.json["tokens"] < 21_000
    assert "~20k tokens · cost ~$0.05" in done.err


def test_a_cost_limit_on_a_model_with_no_price_asks_for_one(mihari, agent):
    spec = agent('agent = make(Scripted("Done."), [])')
    halted = mihari("run", spec, "Go", "--max-cost", "5", "--json")
    assert (halted.code, halted.json["reason"], mihari.requests) == (3, "price", [])
    assert "--price IN/OUT" in halted.err
    done = mihari("resume", halted.json["id"], "--price", "0/0", "--json").json
    assert (done["status"], done["cost"]) == ("done", 0)


def test_a_batchs_own_budget_needs_a_price_too(mihari, strands):
    (mihari.folder / "tasks.txt").write_text("One\nTwo\n")
    spec = strands('agent = make(Scripted("Done."), [])')
    done = mihari("batch", spec, "tasks.txt", "--budget", "1", "--json")
    assert [task["status"] for task in done.json] == ["halted", "pending"]
    assert mihari.requests == [] and "--price IN/OUT" in done.err


def test_a_retry_is_no_iteration_and_gets_no_note_twice(mihari, strands, mock):
    slow = Failure(429, "Slow down.")
    mock.play([slow, slow, call("delete", path="a"), slow, "All I found."])
    spec = strands("""
        from strands import ModelRetryStrategy
        agent = Agent(tools=[delete], retry_strategy=ModelRetryStrategy(initial_delay=0))
    """)
    done = mihari("run", spec, "Go", "--allow", "*", "--max-iterations", 1, "--json").json
    assert (done["iterations"], done["answer"], mock.refusals) == (2, "All I found.", [])
    assert mock.requests[-1].body == mock.requests[-2].body


def test_endless_retries_meet_the_limit(mihari, strands):
    spec = strands("""
        def retry(event: AfterModelCallEvent):
            event.retry = event.exception is not None
        agent = make(Scripted(lambda messages: 1 / 0), [])
        agent.add_hook(retry)
    """)
    assert mihari("run", spec, "Go", "--max-iterations", 2, "--json").json["reason"] == "iterations"


def test_a_graphs_model_gets_and_gives_what_it_does_alone(mihari, langgraph, mock):
    script = langgraph("""
        def node(state):
            reply = openai().invoke("Hello")
            print(reply.content, reply.response_metadata, reply.additional_kwargs)
            print([chunk.content for chunk in openai().stream("Hello")])
        graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
        graph.invoke({"messages": []})
    """).removesuffix(":agent")
    mock.play(["Hi."] * 4)
    alone = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert mihari("run", script).out == alone.stdout
    bodies = [request.body for request in mock.requests]
    assert bodies[:2] == bodies[2:]


def test_an_exit_code_is_an_error_and_wording_only_loses_the_tick(mihari, agent):
    spec = agent("""
        @tool
        def run(command: str):
            "Run it."
            return {"output": "", "exit_code": int(command)}
        @tool
        def find(text: str):
            "Look it up."
            return "Error: no such order"
        steps = [call("run", command="0"), call("run", command="2"), call("find", text="7")]
        agent = make(Scripted(*steps, "Done."), [run, find])
    """)
    done = mihari("run", spec, "Go", "--allow", "*", "--json")
    calls = [(each["outcome"], each["reads_as_failure"]) for each in done.json["calls"]]
    assert calls == [("ok", False), ("error", False), ("ok", True)]
    assert (done.err.count("✓"), done.err.count("reads as a failure")) == (1, 1)


def test_an_answer_that_stands_in_for_a_failed_model_call_needs_review(mihari, langgraph):
    spec = langgraph("""
        from langchain.agents.middleware import ModelRetryMiddleware
        retry = ModelRetryMiddleware(max_retries=1, initial_delay=0)
        agent = make(Scripted(lambda messages: 1 / 0), [], middleware=[retry])
    """)
    done = mihari("run", spec, "Go", "--json")
    assert (done.code, done.json["reason"]) == (3, "answer")
    assert "The last model call failed: ZeroDivisionError" in done.err


def test_a_state_that_lists_a_call_is_no_call_left_as_text(mihari, langgraph):
    spec = langgraph("""
        from typing import TypedDict
        class State(TypedDict):
            question: str
            steps: list
        def plan(state):
            Scripted("Planned.").invoke(state["question"])
            return {"steps": [{"name": "delete", "args": {"path": "a"}}]}
        agent = StateGraph(State).add_node(plan).add_edge(START, "plan").compile()
    """)
    assert mihari("run", spec, "Go", "--json").json["status"] == "done"
