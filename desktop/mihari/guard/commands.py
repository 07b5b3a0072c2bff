"""Whether a command is plain, and the other ways to spell a command or a path."""

import re
import sys
import unicodedata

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
_LONGEST_PLAIN = 10_000

# To Windows, `\\?\C:` and `\\localhost\C$` are `C:`; `a.`, `a ` and `a::$DATA` are `a`.
_DRIVE = re.compile(r"^\\\\[^\\]+\\([a-z])[:$](?=\\|$)")
_IGNORED_ENDING = re.compile(r"(?<=[^\\. ])[. ]++(?=[\\:]|$)|(?<!^[a-z]):[^\\]*")
_PROGRAM_ENDING = re.compile(r"\.(exe|com|bat|cmd|ps1)$", re.IGNORECASE)


def is_plain(command: object) -> bool:
    """Whether it is one command and its words: no redirect, substitution or assignment."""
    if not isinstance(command, str) or len(command) > _LONGEST_PLAIN:
        return False
    return _PLAIN.fullmatch(command) is not None


def folded(text: str) -> str:
    """Text without regard to case or to how an accent is composed, as on some disks."""
    return unicodedata.normalize("NFC", text).casefold()


def folded_path(path: str) -> str:
    """One spelling for all that may name the same file."""
    path = folded(path)
    if sys.platform == "win32":
        path = _DRIVE.sub(r"\1:", path.replace("/", "\\"))
        path = _IGNORED_ENDING.sub("", path.replace("\\\\?\\unc\\", "\\\\"))
    return path


def unquoted(text: str) -> str:
    return text.replace("'", "").replace('"', "")


def spellings(command: str) -> list[str]:
    """A plain command as typed, and as it reads without quotes or the program's folder."""
    program, *rest = unquoted(command).split() or [""]
    names = [program, program.rpartition("/")[2]]
    if sys.platform == "win32":  # `del/q` is `del /q`, and `git.exe` is `git`.
        names = [program.replace("/", " /"), *names, _PROGRAM_ENDING.sub("", names[-1])]
    return [command.strip(), *(" ".join([name, *rest]) for name in names)]


def program_of(command: str) -> str:
    return folded(spellings(command)[-1].partition(" ")[0])


def wrapped_commands(command: str, program: str = "") -> list[str]:
    """What a command might run in its turn: the tails of its words.

    After `sudo`, `sh -c` and their like that is each tail; else, those that begin with `program`.
    """
    words = re.split(r"[ ()=]+", spellings(command)[-1])
    wraps = program_of(command) in _WRAPPERS
    return [
        form
        for at in range(1, len(words))
        if wraps or program_of(words[at]) == program
        for form in spellings(" ".join(words[at : at + 64]))
    ]


def subcommands(command: str) -> list[str]:
    """The program with each later word next to it: `git -C . push` may be `git push`."""
    program, *words = spellings(command)[-1].split(" ")
    has_option = bool(words) and words[0].startswith("-")
    tails = (words[at : at + 64] for at in range(1, len(words) if has_option else 0))
    return [" ".join([program, *tail]) for tail in tails]
