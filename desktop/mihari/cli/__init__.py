"""The command line."""

import contextlib
import io
import sys

from mihari import settings, words
from mihari.words import MihariError

BAD_INPUT = 2


def main() -> None:
    # Windows gives a pipe or a file a legacy code page, but answers and JSON go out as UTF-8.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Cron's locale may not have Japanese.
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    language = "system"
    with contextlib.suppress(MihariError):  # Damaged settings must not get in the way of `stop`.
        language = settings.load().language
    words.use_language(words.choose_language(language))
    try:
        if any("\udc80" <= character <= "\udcff" for character in "".join(sys.argv)):
            raise MihariError("An argument is not UTF-8 text. Check your terminal's encoding.")
        _dispatch()
    except (MihariError, OSError) as error:
        import click

        from mihari.render.display import visible

        with contextlib.suppress(OSError):
            click.echo(f"mihari: {visible(str(error))}", err=True)
        sys.exit(BAD_INPUT)


def _dispatch() -> None:
    if not sys.argv[1:]:  # With nothing to parse, the window need not wait for click.
        from mihari.cli.window import open_window

        sys.exit(open_window(None))
    from mihari.cli.commands import mihari

    # On Windows, click would put the names of files in place of a rule's `*`.
    mihari(prog_name="mihari", windows_expand_args=False)
