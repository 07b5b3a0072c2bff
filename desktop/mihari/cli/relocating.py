"""`relocate`: going on with an agent whose project has moved."""

from pathlib import Path

import click

from mihari.agents import remembered
from mihari.cli.output import chosen_store, write
from mihari.session import journal
from mihari.session.options import AgentRef
from mihari.session.store import Store, is_batch_id
from mihari.supervisor import relocation
from mihari.supervisor.batch import shelf
from mihari.supervisor.batch.logbook import Logbook
from mihari.words import tr


@click.command()
@click.argument("id", metavar="ID|AGENT")
@click.argument("place", type=click.Path(exists=True, path_type=Path))
def relocate(id: str, place: Path) -> None:
    """Point an agent's sessions, batches and rules at the PLACE to which it has moved.

    Name one of its sessions or batches, or the agent as `mihari rules` lists it.
    """
    store = chosen_store()
    agent = _agent(store, id)
    move = relocation.find_move(agent, place)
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
        return Logbook(shelf.find(store, id)).state.plan.session.agent
    return journal.load(store.find(id), rows=False).agent
