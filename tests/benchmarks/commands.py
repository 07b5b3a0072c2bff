"""The command line, beside `python -c pass`."""

import compileall
import subprocess
import sys
from pathlib import Path

import msgspec

from mihari import places
from mihari.session.journal import Reader
from mihari.session.store import Store
from mihari.session.writer import Writer, write_journal
from tests.benchmarks.rig import is_quick, median_seconds, ms, scratch, table

MIHARI = Path(sys.executable).with_name("mihari")


def compile_as_installed():
    """Else, with PYTHONDONTWRITEBYTECODE, each command would be timed compiling its source."""
    compileall.compile_dir(Path(places.__file__).parent, quiet=1)


def store_copies(folder, total):
    """Fill the store with copies of one real session."""
    header, *records = Reader(folder).read()
    for _ in range(total - len(Store().ids())):
        copy = Store().new_folder()
        write_journal(copy, [msgspec.structs.replace(header, id=copy.name), *records])
        with Writer(copy):
            pass


def main():
    quick = is_quick()
    compile_as_installed()

    def timed(*command):
        def run():
            subprocess.run(command, capture_output=True, check=True)

        return median_seconds(run, 1 if quick else 11)

    with scratch() as mihari:
        mihari("run", "demo:lookup")
        folder = mihari.latest
        baseline = timed(sys.executable, "-c", "pass")
        rows = [("`python -c pass`", "", ms(baseline), "1")]
        for total in [50] if quick else [50, 500, 5000]:
            store_copies(folder, total)
            for words in (["list"], ["stop", folder.name], ["show", folder.name]):
                took = timed(MIHARI, *words)
                rows.append((f"`mihari {words[0]}`", total, ms(took), f"{took / baseline:.1f}"))
    table("Commands", ["command", "sessions", "time", "ratio"], rows)


if __name__ == "__main__":
    main()
