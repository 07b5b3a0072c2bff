"""`run` and `resume`: this process is the supervisor."""

import sys
from pathlib import Path
from typing import NoReturn

import click
import msgspec

from mihari import client
from mihari.cli import BAD_INPUT, lines
from mihari.cli.options import (
    WithAgentArguments,
    choice_options,
    foreign_option,
    json_option,
    no_wait_option,
    python_option,
)
from mihari.cli.output import (
    chosen_store,
    is_one_stream,
    print_json,
    session_json,
    write,
    write_answer,
)
from mihari.cli.progress import Progress
from mihari.cli.prompting import Prompter, has_terminal
from mihari.render.coverage import coverage_line
from mihari.session import fold, journal
from mihari.session import records as r
from mihari.session.options import Choices
from mihari.session.state import Session
from mihari.supervisor import prepare
from mihari.supervisor.commands import Request
from mihari.words import tr

_EXIT_STATUS = {"done": 0, "failed": 1, "halted": 3, "stopped": 4, "waiting": 5}


@click.command(cls=WithAgentArguments)
@click.argument("agent")
@click.argument("prompt", required=False)
@choice_options
@python_option
@no_wait_option
@json_option
def run(
    agent: str,
    prompt: str | None,
    choices: Choices,
    python: str | None,
    no_wait: bool,
    as_json: bool,
) -> None:
    """Supervise a new session here, until it ends.

    AGENT is script.py, file.py:NAME, file.toml, a saved name, or a demo such as demo:lookup.
    """
    request = prepare.new_session(
        chosen_store(),
        agent,
        prompt,
        args=click.get_current_context().meta["agent_args"],
        choices=choices,
        python=python,
        folder=Path.cwd(),
        attended=has_terminal(),
        park=no_wait,
    )
    _supervise(request, as_json)


@click.command()
@click.argument("id")
@click.argument("prompt", required=False)
@choice_options
@python_option
@no_wait_option
@foreign_option
@json_option
def resume(
    id: str,
    prompt: str | None,
    choices: Choices,
    python: str | None,
    no_wait: bool,
    foreign: bool,
    as_json: bool,
) -> None:
    """Go on with a session. A script runs again from its top."""
    folder = chosen_store().find(id)
    session = journal.load(folder, rows=False)
    if session.status == "done" and prompt is None and session.coverage.restorable:
        write(tr("This session is done. Give a prompt to go on with it."), err=True)
        _conclude(folder, session, as_json)
    request = Request(
        folder=str(folder),
        prompt=prompt,
        choices=choices,
        python=python,
        attended=has_terminal(),
        park=no_wait,
    )
    _supervise(request, as_json, accept_foreign=foreign)


def _supervise(request: Request, as_json: bool, *, accept_foreign: bool = False) -> NoReturn:
    request = msgspec.structs.replace(request, foreground=True)
    run = client.supervise(request, accept_foreign=accept_foreign)
    session = run.session
    progress = Progress(session, keep_stdout_clean=as_json)
    prompter = Prompter(session, run.submit, interactive=has_terminal() and not request.park)

    def show(record: r.Record) -> None:
        progress.on_record(record)
        if isinstance(record, r.RunStarted):
            write(f"{session.agent.name} · {session.id}", err=True, bold=True)
            if not session.coverage.restorable and session.runs > 1:
                write(tr("The script starts again from its top."), err=True)

    run.writer.on_record = show
    run.run(on_idle=prompter.refresh)
    if session.live and run.ending:  # The disk took no more.
        fold.apply(session, run.ending)
        progress.on_record(run.ending)
    _conclude(run.writer.folder, session, as_json)


def _conclude(folder: Path, session: Session, as_json: bool) -> NoReturn:
    # On one stream, an answer has just been seen as it came; a script prints its own.
    is_own_output = not session.coverage.restorable and not session.agent.attribute
    if as_json:
        print_json(session_json(journal.load(folder) if folder.exists() else session))
    elif session.answer and not is_own_output and not is_one_stream():
        write_answer(session.answer + "\n")
    if coverage := coverage_line(session):
        write(coverage, err=True, fg="bright_black")
    write(lines.status_line(session), err=True, bold=True)
    for step in lines.next_steps(session):
        write(f"  {step}", err=True)
    ending = session.ending
    if ending and ending.problem and ending.reason == "error":
        sys.exit(BAD_INPUT if ending.problem.kind == "input" else _EXIT_STATUS["failed"])
    sys.exit(_EXIT_STATUS[session.status])
