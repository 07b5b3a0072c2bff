"""What a call did, in a line: `$ ls inv/nope → exit 2`, or `edit inv/price.py +1 −1`."""

import os
from dataclasses import dataclass
from typing import Any

from mihari.render import display, file_changes
from mihari.render.call import TextChange, shell_command, text_change
from mihari.session.arguments import is_path
from mihari.session.command_results import read_result
from mihari.session.state import Call
from mihari.words import tr

_LONGEST_COMPARED = 20_000


@dataclass(frozen=True)
class Gist:
    name: str
    """The tool, or `$` for a command."""
    subject: str
    result: str

    @property
    def rest(self) -> str:
        return " ".join(filter(None, [self.subject, self.result and f"→ {self.result}"]))

    def __str__(self) -> str:
        return f"{self.name} {self.rest}".rstrip()


def gist_of(call: Call, folder: str) -> Gist:
    name, args = display.one_line(call.tool), call.args
    result = call.result if call.has_started else ""
    if not isinstance(args, dict):
        return Gist(name, display.brief_args(args), display.one_line(result))
    if command := shell_command(args):
        ran = read_result(result)
        shown = tr("exit {code}", code=ran.exit_code) if ran else display.one_line(result)
        return Gist("$", display.one_line(args[command]), shown)
    paths = [key for key, value in args.items() if is_path(key) and isinstance(value, str)]
    if len(paths) != 1:
        relative = {
            key: _relative(value, folder) if is_path(key) else value for key, value in args.items()
        }
        return Gist(name, display.brief_args(relative), display.one_line(result))
    rest = {key: value for key, value in args.items() if key != paths[0]}
    path = display.one_line(_relative(args[paths[0]], folder))
    if (change := text_change(call.tool, rest)) and call.outcome != "error":
        return Gist(name, f"{path} {_counts(change)}", "")
    rest = {} if change else rest
    return Gist(name, f"{path} {display.brief_args(rest)}".strip(), display.one_line(result))


def _relative(path: Any, folder: str) -> Any:
    if isinstance(path, list):
        return [_relative(each, folder) for each in path[:50]]
    if not (folder and isinstance(path, str)):
        return path
    return "." if path == folder else path.removeprefix(os.path.join(folder, ""))


def diff_of(change: TextChange) -> str:
    """From the call's arguments alone, since the file may have changed again."""
    old, new = (
        text.removesuffix("\n") + "\n" if text else "" for text in (change.old or "", change.new)
    )
    if len(old) + len(new) > _LONGEST_COMPARED:
        return file_changes.replacement(old, new)
    lines = file_changes.difference(old, new).split("\n")
    return "\n".join("…" if line[:1] == "@" else line for line in lines[lines[0][:1] == "@" :])


def _counts(change: TextChange) -> str:
    if change.old is not None and len(change.old) + len(change.new) <= _LONGEST_COMPARED:
        signs = [line[:1] for line in diff_of(change).split("\n")]
        return f"+{signs.count('+')} −{signs.count('-')}"
    added = f"+{_line_count(change.new)}"
    return added if change.old is None else f"{added} −{_line_count(change.old)}"


def _line_count(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def output_of(call: Call) -> str:
    """A call's result as text: for a command, what it printed."""
    ran = read_result(call.result)
    return (
        "\n".join(filter(None, [ran.output.rstrip(), ran.errors.rstrip()])) if ran else call.result
    )
