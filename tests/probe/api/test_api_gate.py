"""What the gate at the model's API does beyond an ordinary loop."""

import json
import threading

import pytest

from mihari.session.state import Speech
from mihari.supervisor import to_model
from tests.probe.conftest import PLAIN_TOOLS
from tests.support.bench import eventually
from tests.support.mock_providers import Call, Failure, Raw, call, invocation_chunks

OPENAI = f"""{PLAIN_TOOLS}
import json, openai, os
from plain_loops import Chat
client = openai.OpenAI()
GO = [{{"role": "user", "content": "Go"}}]
def offered(name):
    return [{{"type": "function", "function": {{"name": name}}}}]
"""


@pytest.fixture
def script(mihari):
    return lambda code, prelude=OPENAI: mihari.agent(code, prelude=prelude).removesuffix(":agent")


def whole(**fields):
    return Raw([json.dumps(fields).encode()])


def chunk(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return (
        f"data: {json.dumps({'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n".encode()
    )


def test_text_streams_as_it_comes(mihari, mock, script):
    was_heard = threading.Event()

    def pieces():
        yield chunk({"role": "assistant", "content": "One. "})
        was_heard.wait(60)
        yield chunk({"content": "Two."}, "stop") + b"data: [DONE]\n\n"

    mock.play([Raw(pieces(), "text/event-stream")])
    file = script("""
        options = dict(model="m", messages=GO, tools=offered("delete"), stream=True)
        for piece in client.chat.completions.create(**options):
            effect(piece.choices[0].delta.content)
    """)
    running = mihari.start("run", file, "--json")
    eventually(lambda: mihari.effects == ["One. "])
    was_heard.set()
    done = mihari.finish(running).json
    assert (done["answer"], done["estimated"]) == ("One. Two.", True)
    assert [row.parts for row in mihari.session().rows if isinstance(row, Speech)] == [
        ["One. ", "Two."]
    ]


@pytest.mark.parametrize(
    "reply", [whole(result={"calls": ["delete"]}), Raw([b"data: <call>\n\n"], "text/event-stream")]
)
def test_a_reply_that_can_not_be_read_is_not_passed_on(mihari, mock, script, reply):
    mock.play([reply, reply])
    file = script("""
        import requests
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        for more in ({}, {"tools": offered("delete")}):
            effect(len(requests.post(url, json={"model": "m", "messages": GO, **more}).content))
    """)
    done = mihari("run", file, "--allow", "*")
    assert (done.code, mihari.effects) == (1, [len(reply.pieces[0])])
    assert "can't be read" in done.err


def test_an_error_with_the_status_200_reaches_the_program(mihari, mock, script):
    mock.play([whole(error={"message": "Overloaded."}), "Done."])
    file = script("""
        for _ in range(2):
            reply = client.chat.completions.create(model="m", messages=GO, tools=offered("delete"))
            effect(reply.choices is None)
    """)
    assert (mihari("run", file).code, mihari.effects) == (0, [True, False])


def test_malformed_arguments_run_nothing(mihari, mock, script):
    use = {
        "id": "c",
        "type": "function",
        "function": {"name": "delete", "arguments": '{"path": "a'},
    }
    mock.play([whole(choices=[{"message": {"role": "assistant", "tool_calls": [use]}}]), "Sorry."])
    done = mihari("run", script('Chat(None, [delete], False)("Go")'), "--allow", "*", "--json")
    assert (done.outcomes, done.json["answer"]) == ([("delete", "error")], "Sorry.")


def test_structured_output_asks_nobody_but_a_forced_function_does(mihari, mock, script):
    mock.play([call("Person", name="Ann"), call("delete", path="a"), "No."])
    file = script("""
        for name in ("Person", "delete"):
            options = dict(model="m", messages=GO, tools=offered(name), tool_choice="required")
            [choice] = client.chat.completions.create(**options).choices
            effect(len(choice.message.tool_calls or []))
    """)
    done = mihari("run", file, "--deny", "*", "--json")
    assert (mihari.effects, done.outcomes) == ([1, 0], [("delete", "denied")])


def test_a_retry_is_no_iteration_and_no_new_prompt(mihari, mock, script):
    mock.play([Failure(500, "Oops."), call("delete", path="a"), Failure(500, "Oops."), "Done."])
    done = mihari("run", script('Chat(None, [delete])("Go")'), "--allow", "*", "--json")
    assert (done.json["status"], done.json["iterations"]) == ("done", 2)
    assert done.err.count("> Go") == 1


def test_a_call_whose_result_is_never_sent_has_an_unknown_outcome(mihari, mock, script):
    mock.play([call("delete", path="a")])
    file = script('client.chat.completions.create(model="m", messages=GO, tools=offered("delete"))')
    done = mihari("run", file, "--allow", "*", "--json")
    assert (done.code, done.outcomes) == (0, [("delete", "unknown")])


def test_no_call_is_on_record_as_started_while_its_sibling_waits(mihari, mock, script):
    mock.play([[call("delete", path="a"), call("delete", path="b")]])
    file = script('Chat(None, [delete])("Go")')
    running = mihari.start("run", file, "--allow", "delete(path=a)", "--json")
    mihari.questions()
    mihari("stop", mihari.latest.name)
    assert mihari.finish(running).outcomes == [("delete", "cancelled")] * 2


def test_a_conversation_that_the_server_keeps_gets_each_refusal(mihari, mock, script):
    mixed = [call("delete", path="keys"), call("delete", path="a")]
    mock.play([mixed, call("delete", path="keys"), "Done."])
    file = script("""
        options = dict(model="m", tools=[{"type": "function", "name": "delete"}])
        first = client.responses.create(input="Go", **options)
        [use] = first.output
        result = {"type": "function_call_output", "call_id": use.call_id, "output": "deleted"}
        last = client.responses.create(input=[result], previous_response_id=first.id, **options)
        print(last.output_text)
    """)
    assert mihari("run", file, "--allow", "*", "--deny", "*(path=keys)").out == "Done.\n"
    _, second, third = mock.requests
    assert second.results == [to_model.DENIED_BY_RULE, "deleted"]
    assert (third.body["previous_response_id"], len(third.results)) == ("resp_call_3", 1)


SEARCHING = """
from strands.models.anthropic import AnthropicModel
hosted = [{"type": "web_search_20250305", "name": "web_search"}]
model = AnthropicModel(model_id="claude-sonnet-4-6", max_tokens=99, anthropic_tools=hosted)
agent = make(model, [delete])
"""


@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_a_providers_tool_is_decided_once_for_the_session(mihari, mock, strands, answer):
    mock.play([call("delete", path="a"), "Done.", "Again."])
    assert mihari("run", strands(SEARCHING), "Go", "--allow", "delete", "--no-wait").code == 5
    assert (mihari.answer(answer).tool, mihari.finished().json["answer"]) == ("web_search", "Done.")
    assert mihari("resume", mihari.latest.name, "More", "--no-wait").out == "Again.\n"
    assert ["web_search" in each.tools for each in mock.requests] == [answer == "allow"] * 3


def test_the_providers_calls_are_shown_and_its_keys_are_not_recorded(mihari, mock, script):
    ran = {"type": "mcp_call", "name": "refund", "arguments": '{"id": 7}', "output": "Refunded."}
    said = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Ok."}],
    }
    mock.play([whole(output=[ran, said])])
    file = script("""
        tools = [{"type": "mcp", "server_label": "shop", "authorization": "open-sesame"}]
        client.responses.create(model="m", input="Go", tools=tools)
    """)
    [shown] = mihari("run", file, "--allow", "mcp(server_label=shop)", "--json").json["calls"]
    assert (shown["tool"], shown["result"], shown["by_provider"]) == ("refund", "Refunded.", True)
    assert mock.requests[0].body["tools"][0]["authorization"] == "open-sesame"
    assert "open-sesame" not in (mihari.latest / "journal.jsonl").read_text()


def test_invoke_model_is_metered(mihari, mock, script):
    counts = {"x-amzn-bedrock-input-token-count": "70", "x-amzn-bedrock-output-token-count": "7"}
    mock.play([Raw([b'{"generation": "Hi."}'], headers=counts)])
    file = script("""
        import boto3
        bedrock = boto3.client("bedrock-runtime")
        reply = bedrock.invoke_model(modelId="meta.llama", body='{"prompt": "Go"}')
        print(json.load(reply["body"])["generation"])
    """)
    assert (mihari("run", file).out, mihari.finished().json["tokens"]) == ("Hi.\n", 77)


def test_coverage_claims_no_gate_where_no_tool_was_offered(mihari, mock, script):
    mock.play(['<tool_call>{"name": "delete", "arguments": {}}</tool_call>'])
    done = mihari("run", script('client.chat.completions.create(model="m", messages=GO)'), "--json")
    coverage = done.json["coverage"]
    assert (coverage["tools_gated"], coverage["budgets_enforced"]) == (False, True)
    assert (done.code, "are not checked" in done.err) == (0, True)


def test_the_journal_grows_in_step_with_two_conversations(mihari, mock, script):
    mock.play(iter(lambda: "Fine.", None))
    file = script("""
        import time
        histories = [[], []]
        for turn in range(120):
            history = histories[turn % 2]
            history.append({"role": "user", "content": os.urandom(500).hex()})
            now = {"role": "system", "content": f"It is {time.time()}."}
            reply = client.chat.completions.create(model="m", messages=[now, *history])
            history.append({"role": "assistant", "content": reply.choices[0].message.content})
    """)
    id = mihari("run", file, "--json").json["id"]
    assert (mihari.latest / "journal.jsonl").stat().st_size < 120 * 4000
    assert mihari("show", id, "--request", 119, "--json").json == mock.requests[118].body
    assert "no model call 121" in mihari("show", id, "--request", 121).err


NODES = """
from langchain_core.messages import ToolMessage

def raw(path: str):
    "Delete a file."
    effect(f"delete {{path}}")
    return "deleted"

def act(state):
    calls = state["messages"][-1].tool_calls
    return {{"messages": [ToolMessage({run}, tool_call_id=each["id"]) for each in calls]}}

model = openai().bind_tools([{bound}])
graph = StateGraph(MessagesState).add_node("tools", act)
graph.add_node("model", lambda state: {{"messages": [model.invoke(state["messages"])]}})
graph.add_edge(START, "model").add_edge("tools", "model")
agent = graph.add_conditional_edges("model", tools_condition).compile()
"""


@pytest.mark.parametrize(
    ("bound", "run"),
    [
        ("raw", 'raw(**each["args"])'),
        ("delete", 'delete.func(**each["args"])'),
        ("delete", 'delete.invoke(each["args"])'),
        ("delete", 'delete.invoke(each["args"]) if each else delete.func'),
    ],
)
def test_a_node_that_runs_a_call_in_any_way_asks_once(mihari, mock, langgraph, bound, run):
    mock.play([call(bound, path="a"), call(bound, path="b"), "Done."])
    spec = langgraph(NODES.format(bound=bound, run=run))
    running = mihari.start("run", spec, "Go", "--json")
    mihari.answer("deny")
    mihari.answer("allow")
    done = mihari.finish(running)
    assert (done.outcomes, mihari.effects) == ([(bound, "denied"), (bound, "ok")], ["delete b"])
    assert (done.json["iterations"], done.json["tokens"], mock.refusals) == (3, 3300, [])


def test_a_deny_rule_holds_for_a_tool_that_is_only_a_schema(mihari, mock, langgraph):
    mock.play([call("delete", path="a"), "Done."])
    spec = langgraph(NODES.format(bound="delete", run='raw(**each["args"])'))
    done = mihari("run", spec, "Go", "--deny", "*", "--json")
    assert (done.outcomes, mihari.effects) == ([("delete", "denied")], [])


def test_a_langchain_loop_without_a_graph_asks_once(mihari, mock, script):
    mock.play([call("delete", path="a"), "Done."])
    file = script("""
        from langchain_core.tools import tool
        from langchain_openai import ChatOpenAI
        delete = tool(delete)
        model = ChatOpenAI(model="gpt-4o").bind_tools([delete])
        reply = model.invoke(GO)
        model.invoke([*GO, reply, *map(delete.invoke, reply.tool_calls)])
        delete.invoke({"path": "by code"})
    """)
    running = mihari.start("run", file, "--json")
    mihari.answer("allow")
    assert mihari.answer("deny").args == {"path": "by code"}
    assert mihari.finish(running).outcomes == [("delete", "ok"), ("delete", "denied")]
    assert mihari.effects == ["delete a"]


def test_a_refusal_stays_in_its_own_conversation(mihari, mock, script):
    same = [call("delete", path="a"), call("delete", path="b"), "Done."]
    mock.play([same[0], call("delete", path="keys"), *same[1:], *same])
    file = script("""
        from plain_loops import Gemini
        for name in ("Ann", "Bo"):
            Gemini(None, [delete])(f"I am {name}.")
    """)
    assert mihari("run", file, "--allow", "*", "--deny", "*(path=keys)").code == 0
    assert ["keys" in str(each.body) for each in mock.requests] == [False] * 2 + [True] * 2 + [
        False
    ] * 3


def test_a_retry_still_tells_of_a_refusal(mihari, mock, script):
    mock.play([call("delete", path="a"), Failure(500, "Oops."), "Not done."])
    done = mihari("run", script('Chat(None, [delete], False)("Go")'), "--deny", "*", "--json")
    assert (done.json["answer"], mock.requests[2].results) == (
        "Not done.",
        [to_model.DENIED_BY_RULE],
    )


def test_a_refusal_does_not_spoil_a_streamed_answer_in_json(mihari, mock, script):
    mock.play([['{"x": 0}', call("delete", path="a")], '{"x": 1}'])
    file = script("""
        options = dict(model="m", messages=GO, tools=offered("delete"), stream=True)
        stream = client.chat.completions.create(response_format={"type": "json_object"}, **options)
        print("".join(each.choices[0].delta.content or "" for each in stream if each.choices))
    """)
    assert mihari("run", file, "--deny", "*").out == '{"x": 1}\n'


def test_one_request_without_tools_is_enough_to_doubt_the_gate(mihari, mock, script):
    mock.play(["Done.", "Action: delete"])
    file = script('Chat(None, [delete])("Go")\nChat(None, [])("Go")')
    done = mihari("run", file, "--json")
    assert not done.json["coverage"]["tools_gated"]
    assert "except any that the program parses from text" in done.err


def test_claude_on_bedrock_is_gated_in_a_stream_of_chunks(mihari, mock, script):
    def chunks(text, *calls):
        return Raw(invocation_chunks(text, calls), "application/vnd.amazon.eventstream")

    mock.play([chunks("Hm. ", Call("delete", {"path": "a"}, "toolu_1")), chunks("Not done.")])
    file = script("""
        import anthropic
        tools = [{"name": "delete", "input_schema": {"type": "object"}}]
        options = dict(model="anthropic.claude-sonnet-4-6", max_tokens=9, messages=GO, tools=tools)
        with anthropic.AnthropicBedrock(base_url=os.environ["AWS_ENDPOINT_URL"]).messages.stream(
            **options
        ) as stream:
            print([each.text for each in stream.get_final_message().content])
    """)
    done = mihari("run", file, "--deny", "*")
    assert done.out == "['Hm. ', 'Not done.']\n", done.err
    assert to_model.DENIED_BY_RULE in str(mock.requests[1].body)
