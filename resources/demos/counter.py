"""Counter: progress in `agent.state`, and a hook that asks before each step."""

import re

from scripted import Reply, ScriptedModel, Situation, in_language
from strands import Agent, ToolContext, tool
from strands.hooks import BeforeToolCallEvent


@tool(context=True)
def increment(tool_context: ToolContext) -> str:
    """Add one to the counter, and return its value."""
    count = tool_context.agent.state.get("count") + 1
    tool_context.agent.state.set("count", count)
    return f"count = {count}"


def ask_before_each_step(event: BeforeToolCallEvent) -> None:
    count = event.agent.state.get("count")
    question = in_language(
        event.agent,
        f"The count is {count}. Go on to {count + 1}?",
        f"現在 {count} です。{count + 1} に進みますか？",
    )
    if event.interrupt("next-step", reason=question) != "y":
        event.cancel_tool = "The user chose not to go on."


def script(now: Situation) -> Reply:
    count = agent.state.get("count")
    target = int(next(iter(re.findall(r"\d+", now.prompt)), 5))
    if count >= target:
        return Reply(
            now.pick(f"Done: the count is {count}.", f"完了しました。カウントは {count} です。")
        )
    if not now.has_tools or (now.results and not now.results[-1].startswith("count")):
        return Reply(
            now.pick(
                f"I stopped at {count} of {target}.", f"{target} のうち {count} で止めました。"
            )
        )
    return Reply(now.pick(f"Next is {count + 1}.", f"次は {count + 1} です。"), "increment")


agent: Agent = Agent(
    model=ScriptedModel(script), tools=[increment], hooks=[ask_before_each_step], state={"count": 0}
)
