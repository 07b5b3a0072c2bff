"""What a script has written is in its files, however Mihari ends it."""

import gzip

import pytest

from mihari.supervisor import control
from tests.support.bench import eventually

WRITING = """
import gzip, io, pathlib
bare, packed = open("bare.txt", "w"), gzip.open("packed.gz", "wt")
wrapped = io.TextIOWrapper(open("wrapped.txt", "wb"))

@tool
def work():
    "Write, and never return."
    bare.write("from the tool")
    effect("there")
    time.sleep(600)

with pathlib.Path("with.txt").open("w") as kept:
    for file in (bare, packed, wrapped, kept):
        file.write("row, ")
    make(Scripted(call("work")), [work])("Go")
"""


@pytest.mark.parametrize("end", ["stop", "time"])
def test_open_files_keep_their_rows(mihari, strands, end):
    script = strands(WRITING).removesuffix(":agent")
    running = mihari.start("run", script, "--allow", "*", "--grace", "1s")
    eventually(lambda: mihari.effects)
    if end == "stop":
        control.stop(mihari.latest)
    else:
        control.change(mihari.latest, {"max_time": "1ms"})
    mihari.finish(running)
    assert (mihari.folder / "bare.txt").read_text() == "row, from the tool"
    assert (mihari.folder / "with.txt").read_text() == "row, "
    assert (mihari.folder / "wrapped.txt").read_text() == "row, "
    assert gzip.decompress((mihari.folder / "packed.gz").read_bytes()) == b"row, "


def test_a_slow_exit_handler_leaves_no_torn_file(mihari, strands):
    script = strands(f"import atexit; atexit.register(time.sleep, 600){WRITING}")
    running = mihari.start("run", script.removesuffix(":agent"), "--allow", "*", "--grace", "400ms")
    eventually(lambda: mihari.effects)
    control.stop(mihari.latest)
    mihari.finish(running)
    assert gzip.decompress((mihari.folder / "packed.gz").read_bytes()) == b"row, "


def test_a_kill_keeps_what_was_written_before_the_latest_call(mihari, strands):
    running = mihari.start("run", strands(WRITING).removesuffix(":agent"), "--allow", "*")
    eventually(lambda: mihari.effects)
    mihari.kill_all()
    mihari.finish(running)
    assert (mihari.folder / "with.txt").read_text() == "row, "


def test_output_past_the_journals_limit_still_reaches_its_file(mihari):
    script = mihari.agent('print(("x" * 999 + "\\n") * 21_000, end="")', prelude="")
    assert len(mihari("run", script.removesuffix(":agent")).out) == 21_000_000
