"""The command line. Each command's module is imported only when it is needed."""

import contextlib
import io
import sys
from importlib import import_module
from pathlib import Path

import click

from mihari import settings, words
from mihari.words import MihariError

BAD_INPUT = 2

_COMMANDS = {
    "run": "running",
    "resume": "running",
    "answer": "steering",
    "stop": "steering",
    "pause": "steering",
    "unpause": "steering",
    "tell": "steering",
    "set": "steering",
    "list": "reading",
    "show": "reading",
    "branch": "branching",
    "rename": "history",
    "export": "history",
    "delete": "history",
    "clear": "history",
    "batch": "batch",
    "batches": "batches",
    "agents": "agents",
    "rules": "rules",
    "audit": "audit",
}
"""Each command, and the module that holds it."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        found = vars(import_module(f"{__name__}.{_COMMANDS[cmd_name]}")).values()
        return next(c for c in found if isinstance(c, click.Command) and c.name == cmd_name)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--sessions",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Use this folder of sessions in place of your own, or read one of Strands'.",
)
@click.version_option(package_name="mihari")
@click.pass_context
def mihari(context: click.Context, sessions: Path | None) -> None:
    """Supervise AI agents. With no command, open the window."""
    context.obj = sessions
    if context.invoked_subcommand is None:
        from mihari.cli.window import open_window

        context.exit(open_window(sessions))
    elif sessions:
        from mihari.history import strands_files

        store = strands_files.open_folder(sessions)
        context.obj = store.root
        if isinstance(store, strands_files.ReadOnlyStore):
            context.call_on_close(store.close)
            if context.invoked_subcommand not in ("list", "show", "export"):
                raise store.refusal()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Cron's locale may not have Japanese.
            stream.reconfigure(errors="backslashreplace")
    language = "system"
    with contextlib.suppress(MihariError):  # Damaged settings must not get in the way of `stop`.
        language = settings.load().language
    words.use_language(words.choose_language(language))
    try:
        if any("\udc80" <= character <= "\udcff" for character in "".join(sys.argv)):
            raise MihariError("An argument is not UTF-8 text. Check your terminal's encoding.")
        mihari(prog_name="mihari")
    except MihariError as error:
        from mihari.session.display import visible

        with contextlib.suppress(OSError):
            click.echo(f"mihari: {visible(str(error))}", err=True)
        sys.exit(BAD_INPUT)
