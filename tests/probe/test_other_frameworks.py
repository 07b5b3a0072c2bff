"""What is particular to Pydantic AI, the OpenAI Agents SDK and Strands' `BidiAgent`."""

import pytest

from tests.probe.conftest import PLAIN_TOOLS
from tests.support.mock_providers import call

APPROVING = {
    "pydantic-ai": """
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool
tools = [Tool(delete, requires_approval=True)]
agent = Agent("openai-chat:gpt-4o", tools=tools, output_type=[str, DeferredToolRequests])
result = agent.run_sync("Go")
answers = DeferredToolResults()
for each in result.output.approvals:
    answers.approvals[each.tool_call_id] = input("Approve? (y/n) ") == "y"
agent.run_sync(message_history=result.all_messages(), deferred_tool_results=answers)
""",
    "openai-agents": """
from agents import Agent, Runner, function_tool
agent = Agent("Helper", model="gpt-4o", tools=[function_tool(delete, needs_approval=True)])
result = Runner.run_sync(agent, "Go")
state = result.to_state()
for each in result.interruptions:
    (state.approve if input("Approve? (y/n) ") == "y" else state.reject)(each)
Runner.run_sync(agent, state)
""",
}
DELEGATING = {
    "pydantic-ai": """
import asyncio
from pydantic_ai import Agent
cleaner = Agent("openai-chat:gpt-4o", name="Cleaner", tools=[delete])
async def clean(input: str):
    return (await cleaner.run(input)).output
async def main():
    async with Agent("openai-chat:gpt-4o", tools=[clean]).run_stream("Go") as result:
        await result.get_output()
asyncio.run(main())
""",
    "openai-agents": """
import asyncio
from agents import Agent, Runner, function_tool
cleaner = Agent("Cleaner", model="gpt-4o", tools=[function_tool(delete)])
async def main():
    agent = Agent("Helper", model="gpt-4o", tools=[cleaner.as_tool("clean", "Clean.")])
    async for _ in Runner.run_streamed(agent, "Go").stream_events():
        pass
asyncio.run(main())
""",
}


@pytest.fixture
def script(mihari):
    return lambda code: mihari.agent(code, prelude=PLAIN_TOOLS).removesuffix(":agent")


@pytest.mark.parametrize("framework", APPROVING)
def test_a_frameworks_own_approval_is_the_only_question(mihari, mock, script, framework):
    mock.play([[call("delete", path="a"), call("delete", path="b")], "Done."])
    running = mihari.start("run", script(APPROVING[framework]), "--json")
    asked = [mihari.answer("allow"), mihari.answer("deny")]
    done = mihari.finish(running)
    assert [(each.kind, each.args["path"]) for each in asked] == [("input", "a"), ("input", "b")]
    assert (done.outcomes, mihari.effects) == (
        [("delete", "ok"), ("delete", "denied")],
        ["delete a"],
    )
    assert (done.json["answer"], done.json["iterations"]) == ("Done.", 2)


@pytest.mark.parametrize("framework", DELEGATING)
def test_a_sub_agent_is_named_in_a_streamed_run(mihari, mock, script, framework):
    mock.play([call("clean", input="Tidy"), call("delete", path="a"), "Clean.", "Done."])
    done = mihari("run", script(DELEGATING[framework]), "--allow", "*", "--json").json
    calls = [(each["tool"], each["agent"], each["outcome"]) for each in done["calls"]]
    assert calls == [("clean", None, "ok"), ("delete", "Cleaner", "ok")]
    assert (done["answer"], done["tokens"]) == ("Done.", 4400)


def test_a_structured_answer_asks_nobody(mihari, mock, script):
    mock.play([call("final_result", response=7)])
    file = script("""
        from pydantic_ai import Agent
        print(Agent("openai-chat:gpt-4o", tools=[delete], output_type=int).run_sync("Go").output)
    """)
    assert mihari("run", file, "--deny", "*").out == "7\n"


def test_a_hand_off_asks_nobody_and_names_the_next_agent(mihari, mock, script):
    mock.play([call("transfer_to_cleaner"), call("delete", path="a"), "Done."])
    file = script("""
        from agents import Agent, Runner, function_tool
        cleaner = Agent("Cleaner", model="gpt-4o", tools=[function_tool(delete)])
        Runner.run_sync(Agent("Triage", model="gpt-4o", handoffs=[cleaner]), "Go")
    """)
    [shown] = mihari("run", file, "--allow", "delete", "--json").json["calls"]
    assert (shown["agent"], shown["outcome"]) == ("Cleaner", "ok")


def test_a_voice_agents_calls_and_tokens_are_recorded(mihari, strands):
    file = strands("""
        from strands.bidi import BidiAgent
        from strands.bidi.models.model import BidiModel
        from strands.bidi.types.events import BidiToolUseBlocksEvent, BidiUsageEvent

        class Voice(BidiModel):
            get_config = lambda self: {"model_id": "voice"}
            update_config = None
            async def start(self, *_, **__): ...
            async def stop(self): ...
            async def send(self, content):
                has_result.set()
            async def receive(self):
                yield BidiUsageEvent(input_tokens=30, output_tokens=3, total_tokens=33)
                use = {"toolUseId": "1", "name": "delete", "input": {"path": "a"}}
                yield BidiToolUseBlocksEvent([use])
                await asyncio.Event().wait()

        async def listen(agent):
            async for _ in agent.receive(): ...

        async def main():
            async with BidiAgent(model=Voice(), tools=[delete]) as agent:
                listening = asyncio.create_task(listen(agent))
                await has_result.wait()
                listening.cancel()

        has_result = asyncio.Event()
        asyncio.run(main())
    """).removesuffix(":agent")
    done = mihari("run", file, "--allow", "*", "--json")
    assert (done.outcomes, done.json["tokens"]) == ([("delete", "ok")], 33)
