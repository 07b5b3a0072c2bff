"""`list` and `show`."""

import time

import click

from mihari.cli import lines
from mihari.cli.options import json_option
from mihari.cli.output import chosen_store, print_json, session_json, summary_json, write
from mihari.session import display, journal
from mihari.session.summary import Summary
from mihari.words import tr


@click.command("list")
@json_option
def list_sessions(as_json: bool) -> None:
    """List the sessions, newest first."""
    print_summaries(chosen_store().summaries(), as_json)


def print_summaries(summaries: list[Summary], as_json: bool) -> None:
    if as_json:
        print_json([summary_json(each) for each in summaries])
    elif summaries:
        write("\n".join(map(_summary_line, summaries)))
    else:
        write(tr("No sessions. Try: mihari run demo:lookup"), err=True)


def _summary_line(summary: Summary) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(summary.created))
    status = display.status_word(summary.status, summary.reason)
    about = summary.title or summary.prompt
    if summary.questions:
        about = str(summary.questions[0].text)
    elif summary.damaged:
        about = f"[{tr('damaged')}] {summary.problem.cause if summary.problem else about}"
    gauge = f"{summary.iterations}/{summary.limit}"
    name = display.one_line(summary.name, 24)
    return (
        f"{summary.id}  {when}  {status:<20}{gauge:>7}  {name:<24}  {display.one_line(about, 70)}"
    )


@click.command()
@click.argument("id")
@click.option("--traceback", is_flag=True, help="Print the traceback of its failure.")
@json_option
def show(id: str, traceback: bool, as_json: bool) -> None:
    """Show a session's timeline."""
    session = journal.load(chosen_store().find(id))
    if as_json:
        print_json(session_json(session))
    elif traceback:
        problem = session.ending.problem if session.ending else None
        write(problem.details if problem and problem.details else tr("There is no traceback."))
    else:
        write(session.title or session.agent.name, bold=True)
        for row in session.rows or []:
            for text, colour in lines.lines_of(row):
                write(text, fg=colour)
        if session.questions:
            from mihari.cli.question_text import question_lines

            write("\n".join(question_lines(each, session.agent) for each in session.questions))
        write(lines.status_line(session), bold=True)
        for step in lines.next_steps(session):
            write(f"  {step}")
