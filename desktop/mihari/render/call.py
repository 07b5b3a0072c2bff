"""A call's arguments as a person would want them. Each argument is shown, and shown once."""

import os
import re
from typing import Any, NamedTuple

from mihari.render import file_changes
from mihari.render.display import as_text
from mihari.render.parts import Part, all_visible, single_line
from mihari.session.arguments import is_command, is_path, is_working_folder, name_key
from mihari.session.question import CallQuestion
from mihari.words import tr

_CONTENT_KEYS = ("content", "contents", "filetext", "text")
_EDIT_KEYS = (("oldstr", "newstr"), ("oldstring", "newstring"), ("oldtext", "newtext"))
_ADDRESS_NAMES = ("url", "uri", "endpoint")
# A diff claims to know what the tool does with its text, so it needs more than a path to go on.
_OVERWRITES = re.compile(r"write|create|save", re.IGNORECASE)
_ADDS = re.compile(r"append|prepend|insert|^mode$", re.IGNORECASE)

Arguments = dict[str, Any]


def call_parts(question: CallQuestion) -> list[Part]:
    """The parts in which to show a call. It may read the file that the call would change."""
    if not isinstance(question.args, dict):
        return [] if question.args is None else [value_part(tr("Arguments"), question.args)]
    rest = dict(question.args)
    parts = [*_change(question, rest), *_commands(question, rest), *_request(rest)]
    for name in [name for name in rest if is_path(name) and _strings(rest[name])]:
        parts.append(_paths(question, name, _strings(rest.pop(name))))
    return parts + [value_part(name, value) for name, value in rest.items()]


def value_part(name: str, value: Any) -> Part:
    text = as_text(value)
    if isinstance(value, dict | list) and len(text) > 60:
        text = as_text(value, indent=2)
    elif isinstance(value, str) and (not text or text.strip("\n") != text.strip()):
        text = f'"{text}"'  # Else an empty value, or spaces at its ends, can't be seen.
    return Part("value", single_line(name), all_visible(text))


def _strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return items if all(isinstance(item, str) and item.strip() for item in items) else []


def _resolved(question: CallQuestion, name: str, given: list[str]) -> list[str]:
    """The paths as the probe resolved them. It has not seen an edit's, or an interrupt's."""
    known = question.paths.get(name, [])
    if len(known) == len(given) or not question.folder:
        return known if len(known) == len(given) else given
    try:
        return [
            os.path.realpath(os.path.join(question.folder, os.path.expanduser(path)))
            for path in given
        ]
    except (OSError, ValueError):
        return given


def _change(question: CallQuestion, rest: Arguments) -> list[Part]:
    names = [name for name in rest if is_path(name)]
    if len(names) != 1 or not isinstance(rest[names[0]], str) or not rest[names[0]].strip():
        return []
    [path] = _resolved(question, names[0], [rest[names[0]]])
    if not os.path.isabs(path):
        return []
    parts = _difference(question.tool or "", path, rest)
    if parts and _is_direct(question, rest[names[0]], path):
        del rest[names[0]]  # The title names it.
    return parts


def _is_direct(question: CallQuestion, given: str, resolved: str) -> bool:
    return resolved in (given, os.path.join(question.folder, given))


class TextChange(NamedTuple):
    old: str | None
    """None for a write of the whole file."""
    new: str


def text_change(tool: str, rest: Arguments) -> TextChange | None:
    """What a call with one path does to that file's text. Those arguments are taken from `rest`."""
    texts = {name_key(name): name for name, value in rest.items() if isinstance(value, str)}
    for old, new in _EDIT_KEYS:
        if old in texts and new in texts:
            return TextChange(rest.pop(texts[old]), rest.pop(texts[new]))
    action = f"{tool} {rest[texts['command']][:40] if 'command' in texts else ''}"
    content = next((texts[key] for key in _CONTENT_KEYS if key in texts), None)
    if content and _OVERWRITES.search(action) and not any(map(_ADDS.search, [action, *rest])):
        return TextChange(None, rest.pop(content))
    return None


def _difference(tool: str, path: str, rest: Arguments) -> list[Part]:
    if (change := text_change(tool, rest)) is None:
        return []
    if change.old is None:
        return [file_changes.written(path, change.new)]
    return [file_changes.edited(path, change.old, change.new)]


def shell_command(args: Arguments) -> str | None:
    """The name of the argument that holds a call's one command, if it has one."""
    names = [name for name in args if is_command(name) and not _is_action(args[name], args)]
    return names[0] if len(names) == 1 and isinstance(args[names[0]], str) else None


def _commands(question: CallQuestion, rest: Arguments) -> list[Part]:
    parts = []
    folders = [name for name in rest if is_working_folder(name) and isinstance(rest[name], str)]
    folder = _resolved(question, folders[0], [rest[folders[0]]])[0] if folders else question.folder
    note = tr("in {folder}", folder=single_line(folder)) if folder else ""
    for name in [name for name in rest if is_command(name)]:
        commands = _strings(rest[name])
        if commands and not _is_action(rest[name], rest):
            title = tr("Command") if name == "command" else name
            parts.append(Part("command", title, all_visible(_listed(commands)), note))
            del rest[name]
    return parts


def _listed(commands: list[str]) -> str:
    if len(commands) == 1:
        return commands[0]
    return "\n".join(f"[{number}] {command}" for number, command in enumerate(commands, 1))


def _is_action(command: Any, args: Arguments) -> bool:
    """Whether a `command` is an editor's action, such as "view", and no shell command."""
    on_file = any(is_path(name) and not is_working_folder(name) for name in args)
    return on_file and isinstance(command, str) and command.isidentifier()


def _request(rest: Arguments) -> list[Part]:
    name = next((name for name in _ADDRESS_NAMES if isinstance(rest.get(name), str)), None)
    if name is None or not rest[name].strip():
        return []
    address = rest.pop(name)
    method = rest.pop("method") + " " if isinstance(rest.get("method"), str) else ""
    return [Part("request", tr("Request"), single_line(method + address), _host_note(address))]


def _host_note(address: str) -> str:
    """Names the host, which `https://bank.example@other.example` or a look-alike letter hides."""
    from urllib.parse import urlsplit

    import idna

    try:
        parsed = urlsplit(address)
        host = parsed.hostname or ""
        # Not Python's own codec, which takes straße.de for strasse.de, as HTTP clients don't.
        host = host if host.isascii() else idna.encode(host, uts46=True).decode()
    except ValueError:
        return ""
    # Clients disagree on where a host with a backslash ends.
    return tr("to {host}", host=single_line(host)) if host and "\\" not in parsed.netloc else ""


def _paths(question: CallQuestion, name: str, given: list[str]) -> Part:
    lines = []
    for path, real in zip(given, _resolved(question, name, given), strict=True):
        lines.append(single_line(path if _is_direct(question, path, real) else f"{path} → {real}"))
    title = name if len(given) == 1 else f"{name} ({len(given):,})"
    relative = question.folder and not all(map(os.path.isabs, given))
    note = tr("in {folder}", folder=single_line(question.folder)) if relative else ""
    return Part("paths", title, "\n".join(lines), note)
