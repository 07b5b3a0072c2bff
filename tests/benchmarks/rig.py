"""What the benchmarks share: a scratch home, and a table."""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.bench import Bench
from tests.support.isolation import isolated_environment

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed copy is compiled.


def is_quick():
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it works")
    return parser.parse_args().quick


@contextlib.contextmanager
def scratch():
    """A `Bench` in a home of its own."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        environment = isolated_environment(root)
        os.environ.clear()
        os.environ.update(environment)
        (root / "work").mkdir()
        try:
            yield Bench(root / "work", root / "logs")
        finally:
            os.environ.clear()
            os.environ.update(before)


def median_seconds(action, rounds):
    def once():
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(rounds))


def ms(seconds):
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 2}f} ms"


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
