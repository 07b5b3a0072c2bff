"""How a run begins: what it records first, and what the probe is told."""

from pathlib import Path
from typing import Any

from mihari.agents.interpreter import named_python
from mihari.agents.launch import Launch
from mihari.guard.limits import checked
from mihari.session import records as r
from mihari.session.argument_names import PATH_KEYS
from mihari.session.history import History, Past
from mihari.session.state import Call, Session
from mihari.session.writer import Writer
from mihari.supervisor import relocation, to_model
from mihari.supervisor.amendments import amend
from mihari.supervisor.commands import Request
from mihari.supervisor.control import already_running
from mihari.supervisor.prepare import check_prompt, takes_prompt
from mihari.words import MihariError


def record_opening(writer: Writer, request: Request) -> None:
    """Raises `MihariError`, with no run begun, if the request can't be met."""
    session = writer.session
    if request.only_if_waiting and not session.askings:
        raise already_running(writer.folder)
    if not request.answer:  # An answer is kept, whether or not the agent can start.
        relocation.check_in_place(session)
    options = session.options.updated(checked(request.choices))
    python = named_python(request.python, Path.cwd()) if request.python else None
    prompt = _prompt_for(session, request)
    if request.answer:
        amend(writer, request.answer)
        options = session.options.updated(checked(request.choices))
    if python or options != session.options:
        writer.append(r.Configured(options, python))
    before = session.run or r.RunStarted(attended=False)
    attended = before.attended if request.attended is None else request.attended
    park = before.park if request.park is None else request.park
    writer.append(r.RunStarted(attended, park, request.foreground))
    if prompt:
        writer.append(prompt)


def _prompt_for(session: Session, request: Request) -> r.Prompted | None:
    id = f"t{session.runs + 1}"
    if request.answer:
        return None
    if request.prompt is not None:
        if not request.prompt.strip():
            raise MihariError("The prompt is empty.")
        check_prompt(session.agent, request.prompt)
        return r.Prompted(id, request.prompt)
    if session.script:
        return r.Prompted(id, session.last_prompt) if takes_prompt(session.agent) else None
    if session.askings or not session.prompt_delivered:
        return None
    return r.Prompted(id, to_model.CONTINUE, by="continue")


def start_message(writer: Writer, launch: Launch, past: Past) -> dict[str, Any]:
    session = writer.session
    agent = session.agent
    prompt = None if session.askings else session.task.text
    if session.script:
        prompt = session.last_prompt if takes_prompt(agent) else None
    return {
        "run": session.runs,
        "folder": str(writer.folder),
        "file": agent.file,
        "attribute": agent.attribute,
        "build": launch.build,
        "script": agent.script,
        "grace": session.options.grace,
        "args": [arg.replace("{prompt}", prompt or "") for arg in agent.args],
        "prompt": prompt,
        "task": session.task.id,
        "task_text": session.last_prompt,
        "iterations": session.task.iterations,
        "held": [asking.question.key for asking in session.askings.values()],
        "histories": {owner: _history(history) for owner, history in past.histories.items()},
        "unreported": to_model.UNKNOWN if session.damaged else to_model.CANCELLED,
        "path_keys": sorted(PATH_KEYS),
    }


def _history(history: History) -> dict[str, Any]:
    calls = [_call(call) for call in history.batch]
    return {"messages": history.messages, "values": history.values, "calls": calls}


def _call(call: Call) -> dict[str, Any]:
    return {
        "id": call.id,
        "key": call.key,
        "tool": call.tool,
        "args": call.args,
        "outcome": call.outcome,
        "started": call.has_started,
        "result": call.result if call.end else to_model.result_of_unfinished(call),
        "native": call.end.native if call.end else None,
        "refusal": to_model.latest_refusal(call.askings),
    }
