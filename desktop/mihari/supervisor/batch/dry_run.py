"""Learning an agent's tools by loading it. No ask is answered, so no model or tool is called."""

import queue
import tempfile
from pathlib import Path

from mihari.agents.launch import plan_launch
from mihari.session import records as r
from mihari.session.history import Past
from mihari.session.options import AgentRef
from mihari.session.writer import Writer
from mihari.supervisor import messages as m
from mihari.supervisor import opening, problems
from mihari.supervisor.commands import Request
from mihari.supervisor.process import AgentProcess, Event, Exited, Garbled
from mihari.words import MihariError

_LONGEST_SILENCE = 300.0


def load_tools(header: r.Header, prompt: str) -> list[r.ToolInfo] | None:
    """None for a script: to load one would be to run it."""
    agent = header.agent
    if agent.script:
        return None
    launch = plan_launch(agent)
    events: queue.SimpleQueue[Event] = queue.SimpleQueue()
    with tempfile.TemporaryDirectory() as scratch, Writer(Path(scratch, "s"), new=header) as writer:
        opening.record_opening(writer, Request(folder=str(writer.folder), prompt=prompt))
        grace, lock = header.options.grace, writer.lock.descriptor
        process = AgentProcess(launch, agent.folder, grace, lock, events.put)
        try:
            process.send(opening.start_message(writer, launch, Past()))
            return _tools_heard(events, process, agent)
        except queue.Empty:
            raise MihariError("{agent} did not load within 5 minutes.", agent=agent.name) from None
        finally:
            process.end()


def _tools_heard(
    events: "queue.SimpleQueue[Event]", process: AgentProcess, agent: AgentRef
) -> list[r.ToolInfo]:
    tools: dict[str, r.ToolInfo] = {}
    problem, errors, asked = None, "", False
    while not isinstance(event := events.get(timeout=_LONGEST_SILENCE), Exited):
        match event:
            case r.Loaded():
                tools.update((tool.name, tool) for tool in event.tools)
            case m.Ask():
                asked = True
                process.end()
            case m.Failed():
                problem = problems.explain(event, agent)
            case Garbled(failure):
                problem = problems.explain(failure, agent)
                process.end()
            case r.Output(text, stderr=True):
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
