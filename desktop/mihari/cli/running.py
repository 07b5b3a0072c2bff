"""`run`, `exec` and `resume`: this process is the supervisor."""

import contextlib
import os
import shutil
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click
import msgspec

from mihari import client
from mihari.agents import command_line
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
from mihari.render.coverage import coverage_line, python_choice
from mihari.session import fold, journal
from mihari.session import records as r
from mihari.session.options import AgentRef, Choices
from mihari.session.state import Session
from mihari.supervisor import prepare
from mihari.supervisor.commands import Request
from mihari.supervisor.connection import Foreground
from mihari.words import tr

if TYPE_CHECKING:
    from mihari.cli.program_terminal import ProgramTerminal

_EXIT_STATUS = {"done": 0, "failed": 1, "halted": 3, "stopped": 4, "waiting": 5}


@click.command(cls=WithAgentArguments)
@click.argument("agent", required=False)
@click.argument("prompt", required=False)
@click.option(
    "-m", "module", metavar="PACKAGE", help="In place of AGENT: run it as python -m does."
)
@choice_options
@python_option
@no_wait_option
@json_option
def run(agent: str | None, prompt: str | None, module: str | None, **options: Any) -> None:
    """Supervise a new session here, until it ends.

    AGENT is script.py, file.py:NAME, langgraph.json[:GRAPH], file.toml, a saved name, or a demo
    such as demo:lookup.
    """
    if module and prompt is None:
        agent, prompt = command_line.spec_of(["python", "-m", module], Path.cwd()), agent
    elif module or agent is None:
        raise click.UsageError("Give either AGENT or -m PACKAGE. Its arguments go after --.")
    _begin(agent, prompt, click.get_current_context().meta["agent_args"], **options)


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@choice_options
@python_option
@no_wait_option
@json_option
def exec_command(command: tuple[str, ...], python: str | None, **options: Any) -> None:
    """Supervise any command, and every Python that it starts.

    As in: mihari exec --deny shell -- streamlit run app.py
    """
    if command[:2] == ("python", "-m"):  # As typed, it is the PATH's.
        python = python or shutil.which("python")
    _begin(command_line.spec_of(command, Path.cwd()), None, [], python=python, **options)


def _begin(
    agent: str,
    prompt: str | None,
    args: list[str],
    *,
    choices: Choices,
    python: str | None,
    no_wait: bool,
    as_json: bool,
) -> NoReturn:
    request = prepare.new_session(
        chosen_store(),
        agent,
        prompt,
        args=args,
        choices=choices,
        python=python,
        folder=Path.cwd(),
        from_shell=True,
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
    interactive = has_terminal() and not request.park
    program = _terminal_for(session.agent, run.pass_interrupt, as_json) if interactive else None
    run.foreground = Foreground(
        _piped_input() if session.agent.script else None, program.ends if program else None
    )
    progress = Progress(session, program, keep_stdout_clean=as_json)

    def show(record: r.Record) -> None:
        progress.on_record(record)
        if isinstance(record, r.RunStarted):
            _introduce(session)

    run.writer.on_record, run.on_print = show, progress.on_print
    prompter = Prompter(session, run.submit, progress, program, interactive=interactive)
    with contextlib.closing(prompter):
        run.run(on_idle=prompter.refresh)
    if session.live and run.ending:  # The disk took no more.
        fold.apply(session, run.ending)
        progress.on_record(run.ending)
    _conclude(run.writer.folder, session, as_json)


def _terminal_for(
    agent: AgentRef, takes_interrupt: Callable[[], bool], as_json: bool
) -> "ProgramTerminal | None":
    """A terminal for a program that runs as it would by itself."""
    if sys.platform != "win32" and agent.prints_its_answer:
        from mihari.cli.program_terminal import ProgramTerminal

        has_stdout = sys.stdout.isatty() and not as_json
        return ProgramTerminal(has_stdout=has_stdout, takes_interrupt=takes_interrupt)
    return None


def _piped_input() -> int | None:
    """A copy of this process's standard input, if it is data: a pipe or a file."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            if stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFREG):
                return os.dup(0)
    return None


def _introduce(session: Session) -> None:
    agent = session.agent
    write(f"{agent.name} · {session.id}", err=True, bold=True)
    if agent.python_from and (python := python_choice(agent)):
        write(f"Python: {python}", err=True, fg="bright_black")
    if not session.coverage.restorable and session.runs > 1:
        write(tr("The script restarts from the beginning."), err=True)


def _conclude(folder: Path, session: Session, as_json: bool) -> NoReturn:
    # On one stream, an answer has just been seen as it came; a script prints its own.
    if as_json:
        print_json(session_json(journal.load(folder) if folder.exists() else session))
    elif session.answer and not session.agent.prints_its_answer and not is_one_stream():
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
