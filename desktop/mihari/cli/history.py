"""`rename`, `delete`, `clear`, `export` and `relocate`."""

import sys
from pathlib import Path

import click

from mihari import client
from mihari.agents import moved, remembered
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.cli.options import force_option, json_option, parsed_by
from mihari.cli.output import chosen_store, is_terminal, print_json, summary_json, write
from mihari.cli.reading import print_summaries
from mihari.history import relocation, report, trash
from mihari.session import journal, summary
from mihari.session.options import AgentRef
from mihari.session.store import Store, is_batch_id
from mihari.words import tr


@click.command()
@click.argument("id")
@click.argument("title")
@json_option
def rename(id: str, title: str, as_json: bool) -> None:
    """Give a session a title. An empty one takes the title away."""
    folder = chosen_store().find(id)
    client.rename(folder, title)
    if as_json:
        print_json(summary_json(summary.read(folder)))


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def delete(ids: tuple[str, ...]) -> None:
    """Move sessions, or batches with their sessions, to the trash. One that runs is refused."""
    store = chosen_store()
    batches = {id: batch_store.find(store, id) for id in ids if is_batch_id(id)}
    sessions = [store.find(id) for id in ids if id not in batches]
    for folder in dict.fromkeys([*sessions, *batches.values()]):
        (trash.delete if folder in sessions else trash.delete_batch)(folder)
        write(tr("Moved to the trash: {id}", id=folder.name), err=True)


@click.command()
@click.option(
    "--older-than",
    "age",
    metavar="30d|12h",
    required=True,
    callback=parsed_by(trash.parse_age),
    help="Time since anything happened in the session.",
)
@click.option("--yes", is_flag=True, help="Move them without asking.")
@json_option
def clear(age: float, yes: bool, as_json: bool) -> None:
    """List old, finished sessions, and on your word move them to the trash."""
    store = chosen_store()
    old = trash.older_than(store, store.summaries(), age)
    if yes:
        old = trash.clear_out(store, old)
    if old or as_json:
        print_summaries(old, as_json)
    if not old:
        write(tr("No finished session is that old."), err=True)
    elif yes:
        write(tr("Sessions moved to the trash: {count}", count=len(old)), err=True)
    elif as_json or not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
        write(tr("Nothing was moved. To move these to the trash, add --yes."), err=True)
    elif click.confirm(tr("Move these to the trash?")):
        write(tr("Sessions moved to the trash: {count}", count=len(trash.clear_out(store, old))))


@click.command()
@click.argument("id")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@force_option
def export(id: str, file: Path | None, force: bool) -> None:
    """Write a Markdown report of a session, with keys masked, to FILE or standard output."""
    folder = chosen_store().find(id)
    if file is None or str(file) == "-":
        write(report.markdown(folder), nl=False)
    else:
        report.save(folder, file, overwrite=force)
        write(tr("Wrote {path}", path=str(file)), err=True)


@click.command()
@click.argument("id", metavar="ID|AGENT")
@click.argument("place", type=click.Path(exists=True, path_type=Path))
def relocate(id: str, place: Path) -> None:
    """Point an agent's sessions, batches and rules at the PLACE to which it has moved.

    Name one of its sessions or batches, or the agent as `mihari rules` lists it.
    """
    store = chosen_store()
    agent = _agent(store, id)
    move = moved.find_move(agent, place)
    count = relocation.relocate(store, agent.spec, move)
    write(
        tr(
            "{old} is now {new}. Sessions that follow it: {count}",
            old=str(move.old),
            new=str(move.new),
            count=count,
        ),
        err=True,
    )


def _agent(store: Store, id: str) -> AgentRef:
    if remembered.file_of(id).exists():
        file = remembered.agent_file(id)
        return AgentRef(id, file.name, "", str(file.parent), str(file))
    if is_batch_id(id):
        return BatchJournal(batch_store.find(store, id)).state.plan.session.agent
    return journal.load(store.find(id), rows=False).agent
