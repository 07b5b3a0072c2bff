"""A script's agent, which its own session manager may have brought back in mid-task."""

from typing import Any

from ..report import notice, say
from ..turns import LOST
from ..wire import to_json, wire
from . import histories
from .watch import watch_of

_ABANDONED = "This call was abandoned before it was carried out: the user gave a new prompt."


async def take_over(agent: Any, *, has_new_prompt: bool) -> None:
    watch = watch_of(agent)
    inherits = not watch.invoked and agent._session_manager is not None and bool(agent.messages)
    watch.invoked = True
    if not wire.start["script"]:
        return
    if inherits:
        notice(
            say(
                "From its own session manager, the agent inherited {count} messages and this "
                "state: {state}",
                count=len(agent.messages),
                state=to_json(agent.state.get())[:500],
            )
        )
    interrupted = agent._interrupt_state.activated
    if has_new_prompt and (inherits or interrupted):
        await _close_history(agent, _ABANDONED if interrupted else LOST)
    if has_new_prompt and interrupted:
        notice(say("The new prompt abandons the question at which the agent had stopped."))


async def _close_history(agent: Any, unfinished: str) -> None:
    """Left alone, the SDK would raise TypeError, or send two user messages in a row."""
    in_hand = agent._interrupt_state.pending_tool_execution
    finished = (
        {each["toolUseId"]: each for each in in_hand.completed_tool_results} if in_hand else {}
    )
    agent._interrupt_state.deactivate()
    watch_of(agent).calls.clear()
    added = histories.closing(
        agent.messages, lambda key: finished.get(key) or histories.text_result(key, unfinished)
    )
    await agent._append_messages(*added)  # By this way, its session manager hears of them.
