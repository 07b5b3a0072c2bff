"""What Mihari can tell of an argument: its kind from its name, and whether a command is plain."""

import re

from mihari.session.argument_names import COMMAND_NAMES as COMMAND_NAMES
from mihari.session.argument_names import FOLDER_NAMES as FOLDER_NAMES
from mihari.session.argument_names import PATH_NAMES as PATH_NAMES

# A short list of what is plain. Inside single quotes a POSIX shell reads nothing, but cmd.exe
# does, so quotes only add spaces and signs that are harmless bare to the program's arguments.
_BARE = r"[\w@+=:,./*?~\[\]-]"
_QUOTED = r"[\w@+=:,./*?~\[\]#() -]"
_WORD = rf"(?:{_BARE}|'{_QUOTED}*'|\"{_QUOTED}*\")++"
_PLAIN = re.compile(rf" *+[\w./~][\w./+@-]*+(?: ++{_WORD})*+ *+")

_WRAPPERS = {
    *("sh", "bash", "zsh", "dash", "ksh", "fish", "cmd", "powershell", "pwsh", "busybox", "ssh"),
    *("env", "sudo", "doas", "su", "xargs", "find", "eval", "exec", "command", "builtin"),
    *("nohup", "nice", "time", "timeout", "watch", "setsid", "stdbuf"),
}


def is_plain(command: object) -> bool:
    """One command and its words: no second command, redirect, substitution or assignment."""
    return isinstance(command, str) and _PLAIN.fullmatch(command) is not None


def spellings(command: str) -> list[str]:
    """A plain command as typed, and as it reads without quotes or the program's folder."""
    program, *rest = command.replace("'", "").replace('"', "").split() or [""]
    return [command.strip(), " ".join([program.rpartition("/")[2], *rest])]


def wrapped_commands(command: str) -> list[str]:
    """What a program such as `sudo` or `sh -c` might run: each tail of its words."""
    words = spellings(command)[1].split()
    if not words or words[0].lower() not in _WRAPPERS:
        return []
    return [spellings(" ".join(words[at : at + 64]))[1] for at in range(1, len(words))]
