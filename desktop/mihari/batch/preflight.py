"""Before a batch starts: loading its agent, and finding which of its tools would ask."""

import queue
import shlex
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from mihari.agents import remembered
from mihari.guard import policy
from mihari.guard.spelling import misspelt_rule
from mihari.guard.subject import Subject
from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.session.options import AgentRef, Options
from mihari.session.restoring import Past
from mihari.session.writer import Writer
from mihari.supervisor import opening, problems
from mihari.supervisor.commands import Request
from mihari.supervisor.connection import (
    Broken,
    Connection,
    Event,
    Exited,
    Foreground,
    Received,
    Record,
)
from mihari.supervisor.connection.local import LocalConnection
from mihari.words import MihariError, Words, say

_LONGEST_SILENCE = 300.0


def load_tools(header: r.Header, prompt: str) -> list[r.ToolInfo] | None:
    """An agent's tools. None for a script, since to load one would be to run it."""
    agent = header.agent
    if agent.script:
        return None
    events: queue.SimpleQueue[Event] = queue.SimpleQueue()
    with tempfile.TemporaryDirectory() as scratch, Writer(Path(scratch, "s"), new=header) as writer:
        opening.record_opening(writer, Request(folder=str(writer.folder), prompt=prompt))
        connection = LocalConnection(writer, events.put, Foreground())
        try:
            connection.start(opening.start_message(writer.session, Past()))
            return _tools_reported(events, connection, agent)
        except queue.Empty:
            raise MihariError("{agent} did not load within 5 minutes.", agent=agent.name) from None
        finally:
            connection.end()


def _tools_reported(
    events: "queue.SimpleQueue[Event]", connection: Connection, agent: AgentRef
) -> list[r.ToolInfo]:
    """Start the agent and wait for its tools. No ask is answered, so nothing is called."""
    tools: dict[str, r.ToolInfo] = {}
    problem, errors, asked = None, "", False
    while not isinstance(event := events.get(timeout=_LONGEST_SILENCE), Exited):
        match event.message if isinstance(event, Received) else event:
            case p.AgentSeen() as seen:
                tools.update((each.name, r.ToolInfo(**vars(each))) for each in seen.tools)
            case p.Ask():
                asked = True
                connection.end()
            case p.Failed() as failed:
                problem = problems.explain(failed, agent)
            case Broken() as broken:
                problem = broken.problem
                connection.end()
            case Record(r.Output(text, stderr=True)):
                errors = (errors + text)[-4000:]
    if asked:
        return list(tools.values())
    problem = problem or problems.explain_exit(event.status, errors)
    raise MihariError(
        "{agent} can't be loaded. {cause} {advice}",
        agent=agent.name,
        cause=problem.cause,
        advice=problem.advice or "",
    )


class Survey(msgspec.Struct, frozen=True):
    asking: list[str]
    unasked: list[str]
    """Those of which some calls, at least, can run with nobody there."""
    exceptions: dict[str, list[str]] = {}
    """For a tool that is in both lists, the rules that cover those calls."""

    @property
    def is_hopeless(self) -> bool:
        return bool(self.asking) and not self.unasked

    def refusal(self) -> Words:
        return say(
            "Every tool would ask, so the tasks would only wait. Allow those that are safe to "
            "run with nobody there:\n  {options}\nOr add --anyway, and answer each task later.",
            options=allow_options(self.asking),
        )


def allow_options(rules: Iterable[str]) -> str:
    return " ".join(f"--allow {shlex.quote(rule)}" for rule in rules)


def of_tools(tools: Collection[r.ToolInfo], agent: AgentRef, options: Options) -> Survey:
    rule_sets: list[policy.RuleSet] = [options, remembered.load(agent.spec)]
    found, names = Survey([], []), [tool.name for tool in tools]
    whole_tools = [
        rule for each in rule_sets for rule in (*each.deny, *each.ask) if "(" not in rule
    ]
    for tool in tools:
        call = Subject(tool.name, {}, agent.folder)
        if tool.trait != "internal" and policy.judge(call, rule_sets).action != "deny":
            is_misspelt = misspelt_rule(call, None, whole_tools, names)
            can_run = policy.could_run_unasked(tool.name, rule_sets, tool.trait) and not is_misspelt
            (found.unasked if can_run else found.asking).append(tool.name)
            if (
                can_run
                and not tool.trait
                and (some := policy.only_allowed_by(tool.name, rule_sets))
            ):
                found.asking.append(tool.name)
                found.exceptions[tool.name] = list(dict.fromkeys(some))
    return found
