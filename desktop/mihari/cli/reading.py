"""`list` and `show`."""

import time
from typing import get_args

import click
import msgspec

from mihari.cli import lines
from mihari.cli.options import json_option
from mihari.cli.output import chosen_store, padded, print_json, session_json, summary_json, write
from mihari.history.search import Query, search
from mihari.history.strands_sessions import is_read_only
from mihari.render import display
from mihari.render.coverage import coverage_line
from mihari.render.model_call import request_of_call
from mihari.render.row_filter import Only, RowFilter
from mihari.session import journal
from mihari.session.records import Status
from mihari.session.requests import SentRequest
from mihari.session.summary import Summary
from mihari.words import tr

_NAME_CELLS = 24


@click.command("list")
@click.argument("words", nargs=-1)
@click.option(
    "--status",
    "statuses",
    type=click.Choice(get_args(Status), case_sensitive=False),
    multiple=True,
    help="Only those with this status. Repeatable.",
)
@click.option("--agent", default="", metavar="NAME", help="Only agents with this in their name.")
@json_option
def list_sessions(
    words: tuple[str, ...], statuses: tuple[Status, ...], agent: str, as_json: bool
) -> None:
    """List the sessions, newest first.

    With WORDS, those that have them all in their title, prompts, answers, tools or arguments.
    """
    query = Query(" ".join(words), statuses, agent)
    found = search(chosen_store(), query)
    if found or as_json or query.is_open:
        print_summaries(found, as_json)
    else:
        write(tr("No session matches."), err=True)


def print_summaries(summaries: list[Summary], as_json: bool) -> None:
    if as_json:
        print_json([summary_json(each) for each in summaries])
    elif summaries:
        width = max(len(each.id) for each in summaries)
        write("\n".join(f"{each.id:<{width}}  {_summary_line(each)}" for each in summaries))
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
    name = _name_cell(summary.name)
    return f"{when}  {padded(status, 24)}{gauge:>7}  {name}  {display.one_line(about, 70)}"


def _name_cell(name: str) -> str:
    shown = display.one_line(name, _NAME_CELLS)
    while not padded(shown, _NAME_CELLS + 1).endswith(" "):
        shown = shown[:-2] + "…"
    return padded(shown, _NAME_CELLS)


@click.command()
@click.argument("id")
@click.option("--traceback", is_flag=True, help="Print the traceback of its failure.")
@click.option("--find", default="", metavar="TEXT", help="Only the rows that hold this.")
@click.option(
    "--only",
    type=click.Choice(get_args(Only), case_sensitive=False),
    default="all",
    help="Only the rows of this kind.",
)
@click.option(
    "--request",
    type=int,
    metavar="N",
    help="Print what the model was sent in its Nth call; with --json, the body alone.",
)
@json_option
def show(
    id: str, traceback: bool, find: str, only: Only, request: int | None, as_json: bool
) -> None:
    """Show a session's timeline."""
    session = journal.load(chosen_store().find(id))
    if request is not None:
        _show_request(request_of_call(session, request), as_json)
        return
    row_filter = RowFilter(find, only)
    session.rows = list(filter(row_filter.passes, session.rows or []))
    if as_json:
        print_json(session_json(session))
    elif traceback:
        problem = session.ending.problem if session.ending else None
        write(problem.details if problem and problem.details else tr("There is no traceback."))
    else:
        write(session.title or session.agent.name, bold=True)
        if not (session.rows or row_filter.is_open):
            write(tr("No row matches."))
        for row in session.rows:
            for text, colour in lines.lines_of(row):
                write(text, fg=colour)
        if session.questions:
            from mihari.cli.question_text import question_lines

            write("\n".join(question_lines(each, session.agent) for each in session.questions))
        if coverage := coverage_line(session):
            write(coverage, fg="bright_black")
        write(lines.status_line(session), bold=True)
        for step in () if is_read_only(session) else lines.next_steps(session):
            write(f"  {step}")


def _show_request(request: SentRequest, as_json: bool) -> None:
    if as_json:
        print_json(request.body)
    else:
        write(f"POST {request.url}" if request.url else tr("As given to the model"), bold=True)
        write(msgspec.json.format(msgspec.json.encode(request.body)).decode())
