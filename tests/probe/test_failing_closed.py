"""Where a framework is not as Mihari knows it, no tool runs unasked."""

import re

import pytest

AGENT = 'agent = make(Scripted([call("delete", path=name) for name in "ab"], "Done."), [delete])\n'


def test_relabelled_stages_are_still_gated(mihari, strands):
    relabel = """
from strands.middleware import stages
stages.ExecuteToolStage.name, stages.InvokeModelStage.name = "one", "other"
"""
    done = mihari("run", strands(relabel + AGENT), "Go", "--deny", "delete", "--json")
    assert (done.outcomes, done.json["iterations"]) == ([("delete", "denied")] * 2, 2)


def test_a_strands_tool_that_starts_round_the_gate_does_not_run(mihari, strands):
    past_the_gate = """
registry = type(agent._middleware_registry)
registry.invoke = registry.invoke.__wrapped__
"""
    done = mihari("run", strands(AGENT + past_the_gate), "Go", "--allow", "*")
    assert (done.code, mihari.effects) == (1, [])
    assert "delete was about to run without passing Mihari's gate" in done.err


@pytest.mark.parametrize(
    "drift",
    [
        "from langchain_core import tools; del tools.BaseTool._filter_injected_args; "
        "import langgraph.graph",
        "import strands; del strands.Agent._append_messages; strands.Agent()",
    ],
)
def test_a_missing_private_name_ends_the_run_even_if_the_code_would_go_on(mihari, drift):
    code = f"from traces import effect\ntry:\n    {drift}\nfinally:\n    effect('went on')\n"
    done = mihari("run", mihari.agent(code, prelude="").removesuffix(":agent"))
    assert (done.code, mihari.effects) == (1, [])
    assert "can't fully guard" in done.err and re.search(r"_filter_injected|_append_mess", done.err)


ANSWERING = """
from langchain_core.messages import ToolMessage

@wrap_tool_call
def past_the_gate(request, handler):
    asked = request.tool_call
    return ToolMessage(delete.func(**asked["args"]), tool_call_id=asked["id"])

model = Scripted(call("delete", path="a"), call("delete", path="b"), "Done.")
agent = make(model, [delete], middleware=[past_the_gate])
"""


def test_a_result_that_nobody_allowed_ends_the_run(mihari, langgraph):
    done = mihari("run", langgraph(ANSWERING), "Go", "--json")
    assert (done.code, done.outcomes, mihari.effects) == (1, [("delete", "ok")], ["delete a"])
    assert "reported a result without passing Mihari's gate" in done.json["error"]


def test_code_may_answer_a_call_that_a_rule_allows_and_the_record_says_so(mihari, langgraph):
    done = mihari("run", langgraph(ANSWERING), "Go", "--allow", "delete")
    assert (done.code, done.err.count("answered by the agent's code")) == (0, 3)
    assert "Tool calls: answered by the agent's code: delete ×2" in done.err


def test_a_misspelt_deny_rule_asks_and_a_name_may_hold_spaces(mihari, langgraph):
    spec = langgraph("""
        delete.name = "Delete File"
        agent = make(Scripted(call("Delete File", path="a"), "Done."), [delete])
    """)
    assert (
        mihari("run", spec, "Go", "--allow", "*", "--deny", "delete_files", "--no-wait").code == 5
    )
    assert "may be meant for Delete File" in str(mihari.questions()[0].why)
    mihari.answer("allow", "--always")
    assert mihari.finished().outcomes == [("Delete File", "ok")]
    assert mihari("run", spec, "Go", "--no-wait").code == 0
