"""How a run begins: what it records first, and what the probe is told."""

from pathlib import Path

from mihari.agents import moved
from mihari.agents.launch import with_prompt
from mihari.agents.pythons import named_python
from mihari.guard.limits import checked
from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.session.arguments import PATH_KEYS
from mihari.session.question import Interrupt
from mihari.session.restoring import Past
from mihari.session.state import Call, Session
from mihari.session.writer import Writer
from mihari.supervisor import to_model
from mihari.supervisor.amendments import amend
from mihari.supervisor.commands import Request
from mihari.supervisor.control import already_running
from mihari.supervisor.prepare import check_prompt, takes_prompt
from mihari.words import MihariError


def record_opening(writer: Writer, request: Request, *, stop_is_certain: bool = True) -> None:
    """Raises `MihariError`, with no run begun, if the request can't be met."""
    session = writer.session
    if request.only_if_waiting and not session.asked_questions:
        raise already_running(writer.folder)
    if not request.answer:  # An answer is kept, whether or not the agent can start.
        moved.check_in_place(session)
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
    writer.append(r.RunStarted(attended, park, request.foreground, stop_is_certain))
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
    if not session.coverage.restorable:
        return r.Prompted(id, session.last_prompt) if takes_prompt(session.agent) else None
    if session.asked_questions or not session.prompt_delivered:
        return None
    return r.Prompted(id, to_model.CONTINUE, by="continue")


def start_message(session: Session, past: Past) -> p.Start:
    agent = session.agent
    prompt = None if session.asked_questions else session.turn.text
    if not session.coverage.restorable:
        prompt = session.last_prompt if takes_prompt(agent) else None
    held = (each.question for each in session.asked_questions.values())
    return p.Start(
        session=session.id,
        id_prefix=f"{session.runs}.",
        file=agent.file,
        module=agent.module,
        attribute=agent.attribute,
        args=with_prompt(agent.args, prompt or ""),
        is_script=agent.script,
        grace=session.options.grace,
        prompt=prompt,
        turn=session.turn.id,
        last_prompt=session.last_prompt,
        iterations=session.turn.iterations,
        held=[each.key for each in held if isinstance(each, Interrupt)],
        histories={
            owner: p.History(its.messages, its.values, list(map(_past_call, its.calls)))
            for owner, its in past.histories.items()
        },
        noes=sorted(session.past.noes),
        unreported_result=to_model.UNKNOWN if session.damaged else to_model.CANCELLED,
        path_keys=sorted(PATH_KEYS),
    )


def _past_call(call: Call) -> p.PastCall:
    if call.end:
        result = call.result
    elif call.outcome == "unknown":
        result = to_model.UNKNOWN
    else:
        result = call.result or to_model.not_run(to_model.CANCELLED, call.earlier_result)
    return p.PastCall(
        id=call.id,
        key=call.key,
        tool=call.tool,
        args=call.args,
        outcome=call.outcome,
        started=call.has_started,
        result=result,
        native=call.end.native if call.end else None,
        refusal=to_model.latest_refusal(call.asked_questions),
    )
