"""`mihari agents`: the agents known by name, their connections and their keys."""

import shlex
import sys
from pathlib import Path

import click

from mihari.agents import catalog, keys
from mihari.agents.definition import read_definition
from mihari.agents.model_check import ConnectionTest
from mihari.agents.providers import installed_models
from mihari.agents.resolve import resolve
from mihari.cli.options import json_option
from mihari.cli.output import is_terminal, padded, print_json
from mihari.render.display import one_line
from mihari.words import MihariError, tr


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def agents(context: click.Context, as_json: bool) -> None:
    """List saved agents and demos; test a connection; store a key."""
    if context.invoked_subcommand:
        return
    listed = [_saved(name) for name in catalog.saved_names()]
    listed += [_entry(demo.spec, demo.description) for demo in catalog.demos()]
    if as_json:
        print_json(listed)
        return
    from rich.cells import cell_len

    names = [one_line(entry["name"] or "") for entry in listed]
    width = max(map(cell_len, names)) + 2
    for name, entry in zip(names, listed, strict=True):
        about = one_line(entry["problem"] or entry["description"] or "", 400)
        click.echo(padded(name, width) + about)
    click.echo("\n" + tr("Saved agents are in {folder}.", folder=str(catalog.saved_folder())))


def _entry(name: str, description: str = "", problem: str | None = None) -> dict[str, str | None]:
    file = str(catalog.definition_named(name))
    return {"name": name, "description": description, "file": file, "problem": problem}


def _saved(name: str) -> dict[str, str | None]:
    try:
        found = read_definition(catalog.saved_file(name))
    except MihariError as error:
        return _entry(name, problem=str(error))
    code = found.source or shlex.join(found.command_words())
    return _entry(name, found.description or code or f"{found.model} ({found.provider})")


@agents.command()
@click.argument("agent")
def test(agent: str) -> None:
    """Send AGENT's model one small request, and say what is wrong.

    Exits with 0 only if the model answers and can call tools.
    """
    found = resolve(agent).agent
    if found.has_code or not found.definition:
        raise MihariError("{agent} chooses its model in code. Run it to try it.", agent=found.name)
    path = Path(found.definition)
    finding = ConnectionTest(read_definition(path), path).run()
    click.echo(one_line(str(finding.words), 1000))
    if finding.detail:
        click.echo("  " + one_line(finding.detail, 400))
    sys.exit(0 if finding.level == "ok" else 1)


@agents.command()
@click.argument("variable", required=False)
@click.option("--forget", is_flag=True, help="Take the key out of the keyring.")
def key(variable: str | None, forget: bool) -> None:
    """Store a key in the system keyring, as VARIABLE (such as OPENAI_API_KEY).

    The key is asked for, or read from standard input. With no VARIABLE, list the stored names.
    """
    if forget:
        keys.forget_key(variable or "")
        click.echo(tr("{name} is no longer stored.", name=variable or ""))
    elif variable:
        keys.check_variable(variable)
        is_typed = is_terminal(sys.stdin)
        secret = click.prompt(variable, hide_input=True) if is_typed else sys.stdin.read()
        keys.store_key(variable, secret)
        click.echo(tr("{name} is stored in the system keyring.", name=variable))
    else:
        click.echo("\n".join(keys.stored_names()) or tr("No keys are stored."))


@agents.command()
@click.argument("address", required=False)
def ollama(address: str | None) -> None:
    """List the models that Ollama has installed."""
    names = map(one_line, installed_models(address))
    click.echo("\n".join(names) or tr("Ollama has no models yet. Get one with: ollama pull"))
