"""The table of commands. Each command's module is imported only when it is needed."""

from importlib import import_module
from pathlib import Path

import click

_COMMANDS = {
    "run": "running",
    "exec": "running",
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
    "relocate": "history",
    "export": "history",
    "delete": "history",
    "clear": "history",
    "batch": "batch",
    "batches": "batch",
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
        found = vars(import_module(f"{__package__}.{_COMMANDS[cmd_name]}")).values()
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
        from mihari.history import strands_sessions

        store = strands_sessions.open_folder(sessions)
        context.obj = store.root
        if isinstance(store, strands_sessions.ReadOnlyStore):
            context.call_on_close(store.close)
            if context.invoked_subcommand not in ("list", "show", "export"):
                raise store.refusal()
