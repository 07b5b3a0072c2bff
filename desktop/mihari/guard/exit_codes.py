"""A command's exit code, where a tool reports it in a result that it marks as a success."""

from typing import Any

from mihari.session.arguments import is_command, name_key
from mihari.session.command_results import read_result


def reports_failure(args: Any, result: str) -> bool:
    """Whether a call that ran a command or code reports an exit code other than 0."""
    names = args if isinstance(args, dict) else ()
    if not any(is_command(name) or name_key(name) == "code" for name in names):
        return False
    ran = read_result(result)
    return ran is not None and ran.exit_code != 0
